package tables

import (
	"fmt"
	"strconv"
	"strings"

	"straum/tables/problem"
)

// LSN is a position in the WAL.
type LSN uint64

// ParseLSN reads a position as PostgreSQL prints it. Unlike pglogrepl's, it
// refuses trailing text and halves that overflow.
func ParseLSN(text string) (LSN, error) {
	upper, lower, _ := strings.Cut(text, "/")
	high, highErr := strconv.ParseUint(upper, 16, 32)
	low, lowErr := strconv.ParseUint(lower, 16, 32)
	if highErr != nil || lowErr != nil {
		return 0, problem.New(problem.InvalidText, "%q is not a WAL position", text).
			WithHint("give what pg_current_wal_insert_lsn() returns, such as 0/1A2B3C8")
	}
	return LSN(high<<32 | low), nil
}

func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint64(l)>>32, uint32(l)) }
