package api

import (
	"strconv"
	"unicode"
	"unicode/utf8"
)

// Printable returns text as one line that is safe to show in a terminal.
func Printable(text string) string { return string(AppendPrintable(nil, text)) }

// AppendPrintable appends text, with escapes such as \n, \x1b and \u202e in
// place of what would move the cursor, command a terminal or reorder the line.
func AppendPrintable[Text string | []byte](dst []byte, text Text) []byte {
	plain := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(string(text[i:min(i+utf8.UTFMax, len(text))]))
		if invalid := r == utf8.RuneError && size == 1; invalid || IsControl(r) {
			dst = appendEscape(append(dst, text[plain:i]...), string(text[i:i+size]))
			plain = i + size
		}
		i += size
	}
	return append(dst, text[plain:]...)
}

// IsControl reports whether a terminal would obey r in place of showing it.
func IsControl(r rune) bool {
	const lineSeparator, paragraphSeparator = '\u2028', '\u2029'
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == lineSeparator || r == paragraphSeparator
}

func appendEscape(dst []byte, character string) []byte {
	var buffer [len(`"\u0000"`)]byte
	quoted := strconv.AppendQuoteToASCII(buffer[:0], character)
	return append(dst, quoted[1:len(quoted)-1]...)
}
