package problem

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work spent on a suggestion. PostgreSQL's own names
// hold at most 63 bytes.
const longestName = 128

// Nearest returns the known name that name most likely misspells.
func Nearest(name string, known []string) (string, bool) {
	if len(name) > longestName {
		return "", false
	}
	nearest, least := "", max(2, len(name)/2)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	return nearest, nearest != ""
}
