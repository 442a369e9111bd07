package api

import (
	"encoding/json"
	"testing"
	"time"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain \ "text" 東京 👩‍🚀`: `plain \ "text" 東京 👩‍🚀`,
		"a\nb\r\tc":             `a\nb\r\tc`,
		"\x1b[31mred\x00\x7f":   `\x1b[31mred\x00\x7f`,
		"\u009b31m":             `\u009b31m`,
		"left\u202eright\u2028": `left\u202eright\u2028`,
		"cut \xe6\x9d":          `cut \xe6\x9d`,
		"\ufffd":                "\ufffd",
	} {
		if got := Printable(text); got != want {
			t.Errorf("Printable(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestTimeKeepsSixDecimalsAndNull(t *testing.T) {
	oslo := time.FixedZone("Oslo", 3600)
	for want, moment := range map[string]time.Time{
		`"2027-01-02T17:14:02.118250Z"`: time.Date(2027, 1, 2, 18, 14, 2, 118_250_000, oslo),
		`null`:                          {},
	} {
		text, err := json.Marshal(Time{moment})
		if err != nil || string(text) != want {
			t.Errorf("got %s, %v; want %s", text, err, want)
		}
		var back Time
		if err := json.Unmarshal(text, &back); err != nil || !back.Equal(moment) {
			t.Errorf("%s reads back as %v, %v", text, back, err)
		}
	}
}
