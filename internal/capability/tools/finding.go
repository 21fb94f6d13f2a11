package tools

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
)

// finding is a place in a file. Positions count from 1, and the end is exclusive.
type finding struct {
	path                             string
	line, column, endLine, endColumn int64
	code                             string
	detail                           jsonvalue.Member
}

// report returns findings by file and position, however they were batched and
// whichever thread found them first, with paths relative to dir.
func report(dir string, findings []finding) []jsonvalue.Value {
	slices.SortStableFunc(findings, func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column))
	})
	values := make([]jsonvalue.Value, len(findings))
	for i, f := range findings {
		name, _ := roots.Below(dir, roots.Join(dir, f.path))
		values[i] = jsonvalue.Object(
			jsonvalue.Pair("code", jsonvalue.String(f.code)),
			jsonvalue.Pair("column", jsonvalue.Int(f.column)),
			jsonvalue.Pair("end_column", jsonvalue.Int(f.endColumn)),
			jsonvalue.Pair("end_line", jsonvalue.Int(f.endLine)),
			jsonvalue.Pair("file", jsonvalue.String(filepath.ToSlash(name))),
			jsonvalue.Pair("line", jsonvalue.Int(f.line)),
			f.detail)
	}
	return values
}
