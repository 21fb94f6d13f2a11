package match

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/openverify/openverify/jsonvalue"
)

// partKind says where in a value a text comes from.
type partKind uint8

const (
	stringPart partKind = iota
	keyPart
	scalarPart // a number or a boolean, as JSON writes it
)

// A step leads to an item, or with a negative index to a member.
type step struct {
	key   string
	index int
}

// walk calls visit with each text in a value. It stops, and reports false, when
// visit returns false or the search has an error.
func (s *search) walk(value jsonvalue.Value, visit func(text string, kind partKind) bool) bool {
	if !s.spend(0) {
		return false
	}
	more, depth := true, len(s.path)
	switch value.Kind() {
	case jsonvalue.KindString:
		return visit(value.Text(), stringPart)
	case jsonvalue.KindBool:
		return visit(strconv.FormatBool(value.Bool()), scalarPart)
	case jsonvalue.KindNumber:
		return visit(value.String(), scalarPart)
	case jsonvalue.KindArray:
		for i := 0; more && i < value.Len(); i++ {
			s.path = append(s.path[:depth], step{index: i})
			more = s.walk(value.Index(i), visit)
		}
	case jsonvalue.KindObject:
		for key, member := range value.Members() {
			s.path = append(s.path[:depth], step{key, -1})
			if more = visit(key, keyPart) && s.walk(member, visit); !more {
				break
			}
		}
	}
	s.path = s.path[:depth]
	return more
}

// pointer names the part that walk is visiting.
func (s *search) pointer() string {
	tokens := make([]string, len(s.path))
	for i, step := range s.path {
		if tokens[i] = step.key; step.index >= 0 {
			tokens[i] = strconv.Itoa(step.index)
		}
	}
	return jsonvalue.Pointer(tokens...)
}

// A cursor moves forward through a text, so that each byte is counted once.
type cursor struct {
	text                 string
	bytes                int
	offset, line, column int64 // from 0, in code points
}

// place returns the fields of a finding about the bytes from start to end.
func (c *cursor) place(start, end int) []jsonvalue.Member {
	passed := c.text[c.bytes:start]
	c.bytes, c.offset = start, c.offset+codePoints(passed)
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		c.line, c.column, passed = c.line+int64(strings.Count(passed, "\n")), 0, passed[last+1:]
	}
	c.column += codePoints(passed)
	return []jsonvalue.Member{
		jsonvalue.Pair("column", jsonvalue.Int(c.column+1)),
		jsonvalue.Pair("end", jsonvalue.Int(c.offset+codePoints(c.text[start:end]))),
		jsonvalue.Pair("line", jsonvalue.Int(c.line+1)),
		jsonvalue.Pair("start", jsonvalue.Int(c.offset)),
	}
}

// codePoints counts leading bytes, so that a lone surrogate is one too.
func codePoints(text string) (n int64) {
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			n++
		}
	}
	return n
}
