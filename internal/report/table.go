package report

import (
	"strings"
	"text/tabwriter"
)

// Table returns rows in columns under a header.
func Table(header []string, rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		inert := make([]string, len(row))
		for i, cell := range row {
			inert[i] = Inert(cell)
		}
		_, _ = w.Write([]byte(strings.Join(inert, "\t") + "\n")) // a strings.Builder cannot fail
	}
	_ = w.Flush()
	return b.String()
}
