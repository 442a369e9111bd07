package editor

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// The control sequences that matter here. A terminal in bracketed paste mode
// puts pasteStart and pasteEnd around what is pasted.
const (
	escape     = '\x1b'
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	enter      = "\r"
	tab        = "\t"
	backTab    = "\x1b[Z"
)

type keyKind uint8

const (
	control keyKind = iota // one control character or escape sequence
	typed                  // printable text
	pasted                 // any text, its lines ending in \n
)

type key struct {
	kind keyKind
	text string
}

// keyboard splits a terminal's bytes into keys. go-prompt would take each read
// as one key, and so lose the Tab or Enter in a burst.
type keyboard struct {
	in io.Reader
	// queued come before unread.
	queued []key
	unread []byte
	// reading is the read under way, if there is one.
	reading chan read
}

type read struct {
	bytes []byte
	err   error
}

// next returns a key, if a whole one has arrived.
func (k *keyboard) next() (key, bool) {
	if len(k.queued) > 0 {
		next := k.queued[0]
		k.queued = k.queued[1:]
		return next, true
	}
	next, size := decode(k.unread)
	k.unread = k.unread[size:]
	return next, size > 0
}

// push makes keys the next ones.
func (k *keyboard) push(keys ...key) { k.queued = append(keys, k.queued...) }

// more starts a read, unless one is under way; its result must go to accept.
// Nothing is read unasked, so what is typed during an ask stays with the terminal.
func (k *keyboard) more() <-chan read {
	if k.reading == nil {
		done := make(chan read, 1)
		k.reading = done
		go func() {
			buffer := make([]byte, 4096)
			n, err := k.in.Read(buffer)
			done <- read{buffer[:n], err}
		}()
	}
	return k.reading
}

func (k *keyboard) accept(r read) error {
	k.reading, k.unread = nil, append(k.unread, r.bytes...)
	return r.err
}

// decode returns the key that input starts with, and its size: 0 if it is not whole yet.
func decode(input []byte) (key, int) {
	switch {
	case !utf8.FullRune(input):
		return key{}, 0
	case bytes.HasPrefix(input, []byte(pasteStart)):
		text, _, ended := bytes.Cut(input[len(pasteStart):], []byte(pasteEnd))
		if !ended {
			return key{}, 0
		}
		return paste(text), len(pasteStart) + len(text) + len(pasteEnd)
	case bytes.HasPrefix(input, []byte("\r\n")):
		return key{control, enter}, 2
	case isNewline(input[0]):
		return key{control, enter}, 1
	case input[0] == escape:
		size := sequenceSize(input)
		return key{control, string(input[:size])}, size
	case isControl(input[0]):
		return key{control, string(input[:1])}, 1
	default:
		return decodeText(input)
	}
}

// decodeText reads a run of text. Several lines at once are a paste from a
// terminal that does not mark it; the line break that ends them is Enter.
func decodeText(input []byte) (key, int) {
	size, indenting := 0, false
	for at := 0; utf8.FullRune(input[at:]); {
		c := input[at]
		indenting = isNewline(c) || (indenting && (c == ' ' || c == '\t'))
		if isControl(c) && !indenting {
			break
		}
		_, width := utf8.DecodeRune(input[at:])
		if at += width; !indenting {
			size = at
		}
	}
	if bytes.ContainsAny(input[:size], "\r\n") {
		return paste(input[:size]), size
	}
	return key{typed, string(input[:size])}, size
}

func paste(text []byte) key {
	return key{pasted, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))}
}

// sequenceSize measures the escape sequence that input starts with.
func sequenceSize(input []byte) int {
	if len(input) < 2 {
		return 0
	}
	switch input[1] {
	case '[', 'O':
		const firstFinal = '@' // parameters and intermediates lie below it
		for i := 2; i < len(input); i++ {
			if isControl(input[i]) || input[i] >= utf8.RuneSelf {
				return i
			}
			if input[i] >= firstFinal {
				return i + 1
			}
		}
		return 0
	case 'b', 'f':
		return 2
	default:
		return 1
	}
}

func isNewline(c byte) bool { return c == '\r' || c == '\n' }

func isControl(c byte) bool { return c < ' ' || c == '\x7f' }
