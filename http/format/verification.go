package format

import (
	"fmt"

	"straum/http/api"
)

// Verification returns the text of POST /verify.
func Verification(v api.Verification) []byte {
	var text []byte
	line := func(format string, args ...any) {
		text = append(api.AppendPrintable(text, fmt.Sprintf(format, args...)), '\n')
	}
	for _, view := range v.Views {
		cells := appendCount(nil, int64(view.Cells), "cell")
		switch {
		case view.Failure != "":
			line("view %s: not verified; %s", view.Name, view.Failure)
		case view.Differing > 0:
			line("view %s: %s, %d different", view.Name, cells, view.Differing)
		default:
			line("view %s: %s, all equal", view.Name, cells)
		}
		for _, d := range view.Differences {
			line("  %s", d.Keys)
			line("    Straum:     %s", textOr(d.Straum, "no such cell"))
			line("    PostgreSQL: %s", textOr(d.PostgreSQL, "no such cell"))
		}
		if more := view.Differing - len(view.Differences); more > 0 {
			line("  and %d more", more)
		}
	}
	if v.Equal {
		line("equal to PostgreSQL at %s", v.LSN)
	} else {
		line("not shown equal to PostgreSQL at %s", v.LSN)
	}
	return text
}
