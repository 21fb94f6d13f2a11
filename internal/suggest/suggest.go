// Package suggest finds the name that someone probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns `; did you mean "NAME"?` for the known name nearest to a wrong
// one, or "" when none is near.
func Hint(wrong string, known []string) string {
	const longest = 100 // beyond this a name was not typed, and comparing is costly
	best, limit := "", min(len(wrong)/3+1, 3)
	for _, name := range known {
		if name == wrong || len(name) > longest || len(wrong) > longest {
			continue
		}
		if d := distance(strings.ToLower(wrong), strings.ToLower(name)); d <= limit && d < len(name) {
			best, limit = name, d-1
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the insertions, deletions, changes and swaps that turn a into b.
func distance(a, b string) int {
	var older, previous []int
	for i := range len(a) + 1 {
		row := make([]int, len(b)+1)
		for j := range row {
			switch {
			case i == 0 || j == 0:
				row[j] = i + j
			case a[i-1] == b[j-1]:
				row[j] = previous[j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				row[j] = older[j-2] + 1
			default:
				row[j] = min(previous[j], row[j-1], previous[j-1]) + 1
			}
		}
		older, previous = previous, row
	}
	return previous[len(b)]
}
