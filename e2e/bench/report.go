package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// figure is a line of the report.
type figure struct {
	Section string `json:"section"`
	Name    string `json:"name"`
	// Measured is what was seen, and Ratio how that relates to its yardstick.
	Measured string `json:"measured"`
	Ratio    string `json:"ratio,omitempty"`
	FirstBar bar    `json:"first_bar,omitzero"`
	Target   bar    `json:"target,omitzero"`
	// Times holds an ask's medians by contestant, for drawing charts.
	Times map[string]time.Duration `json:"nanoseconds,omitempty"`
}

// bar is a demand and whether it was met. The zero bar demands nothing.
type bar struct {
	Demand string `json:"demand"`
	Met    bool   `json:"met"`
}

func atMost(value, limit float64, unit string) bar {
	return bar{fmt.Sprintf("<= %g%s", limit, unit), value <= limit}
}

func atLeast(value, limit float64, unit string) bar {
	return bar{fmt.Sprintf(">= %g%s", limit, unit), value >= limit}
}

func within(value, limit time.Duration) bar { return bar{"<= " + show(limit), value <= limit} }

func (b bar) or(other bar) bar { return bar{b.Demand + " or " + other.Demand, b.Met || other.Met} }

func (b bar) and(other bar) bar { return bar{b.Demand + ", and " + other.Demand, b.Met && other.Met} }

func (b bar) String() string {
	switch {
	case b.Demand == "":
		return "-"
	case b.Met:
		return "pass " + b.Demand
	default:
		return "MISS " + b.Demand
	}
}

type report struct {
	section string
	figures []figure
	printed int
}

func (r *report) add(f figure) {
	f.Section = r.section
	r.figures = append(r.figures, f)
}

// flush prints the figures added since the last call.
func (r *report) flush(out io.Writer) {
	if r.printed == len(r.figures) {
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tmeasured\tratio\tfirst bar\ttarget\n", strings.ToUpper(r.section))
	for _, f := range r.figures[r.printed:] {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", f.Name, f.Measured, f.Ratio, f.FirstBar, f.Target)
	}
	table.Flush()
	r.printed = len(r.figures)
}

// finish prints the totals, writes any JSON file, and fails if a first bar was missed.
func (r *report) finish(out io.Writer, jsonFile string) error {
	bars, missedBars := r.tally(func(f figure) bar { return f.FirstBar })
	targets, missedTargets := r.tally(func(f figure) bar { return f.Target })
	fmt.Fprintf(out, "\nfirst bars: %d of %d met; targets: %d of %d met\n", bars-len(missedBars), bars, targets-len(missedTargets), targets)
	if jsonFile != "" {
		text, err := json.MarshalIndent(r.figures, "", " ")
		if err == nil {
			err = os.WriteFile(jsonFile, append(text, '\n'), 0o644)
		}
		if err != nil {
			return err
		}
	}
	if len(missedBars) > 0 {
		return fmt.Errorf("missed the first bar: %s", strings.Join(missedBars, "; "))
	}
	return nil
}

func (r *report) tally(column func(figure) bar) (demands int, missed []string) {
	for _, f := range r.figures {
		if b := column(f); b.Demand != "" {
			if demands++; !b.Met {
				missed = append(missed, f.Section+": "+strings.TrimSpace(f.Name))
			}
		}
	}
	return demands, missed
}

// show gives a time to about three digits.
func show(d time.Duration) string {
	switch {
	case d.Abs() < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Round(time.Microsecond).Microseconds())
	case d.Abs() < time.Second:
		return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
	default:
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
}

const mebibyte = 1 << 20

func ratio[T time.Duration | int64](a, b T) float64 { return float64(a) / float64(b) }

// quantile returns the sample below which the given fraction lie. There must be one.
func quantile[T time.Duration | float64](samples []T, fraction float64) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[min(int(fraction*float64(len(sorted))), len(sorted)-1)]
}

func median[T time.Duration | float64](samples []T) T { return quantile(samples, 0.5) }
