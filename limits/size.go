// Package limits owns the bounds that Straum keeps to: sizes, the wait between
// tries, the memory of the process, and what one ask may use.
package limits

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Size is a number of bytes.
type Size int64

// The units of a Size.
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// UnmarshalText reads a whole number of bytes, or of Ki, Mi, Gi or Ti.
func (s *Size) UnmarshalText(text []byte) error {
	digits, unit := string(text), Size(1)
	for suffix, size := range map[string]Size{"Ki": KiB, "Mi": MiB, "Gi": GiB, "Ti": TiB} {
		if number, ok := strings.CutSuffix(string(text), suffix); ok {
			digits, unit = number, size
		}
	}
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || Size(n) > math.MaxInt64/unit {
		return fmt.Errorf("%q is not a size; give a whole number of bytes, or of Ki, Mi, Gi or Ti, such as 4Gi", text)
	}
	*s = Size(n) * unit
	return nil
}

func (s Size) String() string { return fmt.Sprintf("%.1f MiB", float64(s)/float64(MiB)) }
