package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"time"
)

// The chart has a row for each ask and a dot for each contestant, on a
// logarithmic axis of time. Its sizes are in pixels.
const (
	chartWidth, chartLeft, chartTop = 900, 230, 56
	chartRow, chartDecade           = 24, 105
	chartDecades                    = 6
	chartOrigin                     = 100 * time.Microsecond / 2
)

var contestants = []struct{ key, label, colour string }{
	{"straum", "Straum, over HTTP", "#0b7f8c"},
	{"rollup", "PostgreSQL, rollup tables", "#e69f00"},
	{"duckdb", "DuckDB in memory", "#cc79a7"},
	{"postgres", "PostgreSQL, raw tables", "#555555"},
}

func chartX(d time.Duration) float64 {
	return chartLeft + chartDecade*math.Log10(float64(d)/float64(chartOrigin))
}

// drawPeers writes the section peers as an SVG file.
func (r *report) drawPeers(file string) error {
	asks := slices.DeleteFunc(slices.Clone(r.figures), func(f figure) bool { return f.Section != "peers" || f.Times == nil })
	bottom := chartTop + len(asks)*chartRow
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">`+"\n", chartWidth, bottom+chartRow)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for i, c := range contestants {
		x := 40 + i*(chartWidth-40)/len(contestants)
		fmt.Fprintf(&svg, `<circle cx="%d" cy="18" r="5" fill="%s"/><text x="%d" y="22">%s</text>`+"\n", x, c.colour, x+10, c.label)
	}
	for i, tick := 0, 2*chartOrigin; i < chartDecades; i, tick = i+1, 10*tick {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%s</text>`+"\n",
			chartX(tick), chartTop-chartRow/2, bottom-chartRow/2, bottom+8, show(tick))
	}
	for i, ask := range asks {
		y := chartTop + i*chartRow
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", chartLeft-8, y+4, html.EscapeString(ask.Name))
		for _, c := range contestants {
			if took, ran := ask.Times[c.key]; ran {
				fmt.Fprintf(&svg, `<circle cx="%.0f" cy="%d" r="5" fill="%s"/>`+"\n", chartX(took), y, c.colour)
			}
		}
	}
	svg.WriteString("</svg>\n")
	return os.WriteFile(file, svg.Bytes(), 0o644)
}
