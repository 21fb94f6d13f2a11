package files

import (
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
)

type position struct{ line, column int64 }

func (p position) before(q position) bool {
	return p.line < q.line || p.line == q.line && p.column < q.column
}

// span is a half-open stretch of a file. An empty one overlaps nothing.
type span struct{ start, end position }

func (s span) overlaps(t span) bool {
	return s.start.before(s.end) && t.start.before(t.end) && s.start.before(t.end) && t.start.before(s.end)
}

func wholeLines(first, last int64) span { return span{position{first, 1}, position{last + 1, 1}} }

// hunkSpan reads a hunk of git_scope.
func hunkSpan(f *fields) span {
	start := f.need("start")
	return wholeLines(start, start+f.need("count")-1)
}

// lineSpan reads a finding as the lines that it touches.
func lineSpan(f *fields) span {
	first, last := f.lines()
	switch endColumn := f.or("end_column", -1); {
	case first == last && endColumn == f.or("column", 1):
		return span{}
	case first < last && endColumn == 1:
		last--
	}
	return wholeLines(first, last)
}

// exactSpan reads a finding to the character, if it has a column.
func exactSpan(f *fields) span {
	first, last := f.lines()
	if !f.of.Has("column") {
		return wholeLines(first, last)
	}
	column := f.need("column")
	return span{position{first, column}, position{last, f.or("end_column", column+1)}}
}

// fields reads the integers of an object and keeps the first error.
type fields struct {
	of  jsonvalue.Value
	err error
}

func (f *fields) need(key string) int64 {
	n, ok := f.of.Get(key).Int()
	if !ok && f.err == nil {
		f.err = fmt.Errorf("%q must be an integer, and is %s", key, f.of.Get(key).Kind())
	}
	return n
}

func (f *fields) or(key string, absent int64) int64 {
	if !f.of.Has(key) {
		return absent
	}
	return f.need(key)
}

func (f *fields) lines() (first, last int64) {
	first = f.need("line")
	if last = f.or("end_line", first); last < first && f.err == nil {
		f.err = fmt.Errorf("it ends on line %d, before it starts on line %d", last, first)
	}
	return first, last
}
