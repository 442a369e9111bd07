package editor

import (
	"slices"
	"strings"
	"testing"
)

// keysOf decodes input that arrives in the given reads.
func keysOf(reads ...string) []key {
	var k keyboard
	var keys []key
	for _, text := range reads {
		k.unread = append(k.unread, text...)
		for next, ok := k.next(); ok; next, ok = k.next() {
			keys = append(keys, next)
		}
	}
	return keys
}

func TestKeyboard(t *testing.T) {
	check := func(reads []string, want ...key) {
		t.Helper()
		if got := keysOf(reads...); !slices.Equal(got, want) {
			t.Errorf("%q gave %#v, want %#v", reads, got, want)
		}
	}
	check([]string{"SEL\tpa \t\r"}, key{typed, "SEL"}, key{control, tab}, key{typed, "pa "}, key{control, tab}, key{control, enter})
	check([]string{"a\r\n\n"}, key{typed, "a"}, key{control, enter}, key{control, enter})
	check([]string{"a\xe5", "\x90\x8d"}, key{typed, "a"}, key{typed, "名"})
	check([]string{"\x1b", "[1;", "5Dx"}, key{control, "\x1b[1;5D"}, key{typed, "x"})
	check([]string{"\x1b", "x\x1bb"}, key{control, "\x1b"}, key{typed, "x"}, key{control, "\x1bb"})
	check([]string{"\x1b[\x03"}, key{control, "\x1b["}, key{control, "\x03"})
	check([]string{"\x1b[20", "0~a\r\n\tb\x03", "\r\x1b[201", "~\r"}, key{pasted, "a\n\tb\x03\n"}, key{control, enter})
	check([]string{"a\r \tb\r"}, key{pasted, "a\n \tb"}, key{control, enter})
}

func FuzzKeyboard(f *testing.F) {
	f.Add("a\r\tb\x1b[A\x1b[200~\x03\x1b[201~\xff\x00")
	f.Fuzz(func(t *testing.T, input string) {
		for _, k := range keysOf(input) {
			if k.kind == typed && (k.text == "" || strings.ContainsAny(k.text, "\x00\x1b\r\n\t\x7f")) {
				t.Errorf("%q gave the text %q", input, k.text)
			}
		}
	})
}
