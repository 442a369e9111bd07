package shell

import (
	"bytes"
	"io"

	"straum/http/api"
)

// textOnly writes to a terminal, escaping every control character but line
// breaks and tabs. A view's statement comes as it was written, and CSV keeps a
// carriage return.
// It passes on whole lines only, so an answer that is cut short ends cleanly.
type textOnly struct {
	out              io.Writer
	partial, escaped []byte
}

func (w *textOnly) Write(text []byte) (int, error) {
	whole := bytes.LastIndexByte(text, '\n') + 1
	if whole == 0 {
		w.partial = append(w.partial, text...)
		return len(text), nil
	}
	w.partial, w.escaped = append(w.partial, text[:whole]...), w.escaped[:0]
	for line := range bytes.Lines(w.partial) {
		w.escape(bytes.TrimSuffix(line[:len(line)-1], []byte("\r")))
	}
	w.partial = append(w.partial[:0], text[whole:]...)
	_, err := w.out.Write(w.escaped)
	return len(text), err
}

func (w *textOnly) escape(line []byte) {
	for field := range bytes.SplitSeq(line, []byte("\t")) {
		w.escaped = append(api.AppendPrintable(w.escaped, field), '\t')
	}
	w.escaped[len(w.escaped)-1] = '\n'
}

// Close ends a last line that has no line break.
func (w *textOnly) Close() error {
	if len(w.partial) == 0 {
		return nil
	}
	_, err := w.Write([]byte("\n"))
	return err
}
