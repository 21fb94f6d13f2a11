package scan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// Layout is the way in which a text holds many JSON values.
type Layout int

// The layouts.
const (
	Lines    Layout = iota // one value a line
	Sequence               // one value after another, each on any number of lines
	Array                  // the items of one array
)

// Start returns the first two bytes that are not white space, 0 for one that is
// missing. It looks for the second only after a bracket.
func (t *Text) Start() (first, second byte) {
	i := t.skipSpace(0)
	if first = byte(max(t.at(i), 0)); first == '[' || first == '{' {
		second = byte(max(t.at(t.skipSpace(i+1)), 0))
	}
	return first, second
}

// Spread tells a first value that goes on over several lines from a first line
// that is whole or was cut off.
func (t *Text) Spread() bool {
	i := t.skipSpace(0)
	stop := t.lineEnd(i)
	depth, inString := 0, false
	for ; i < stop; i++ {
		switch c := t.unread[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString:
			depth += nesting(c)
		}
	}
	if depth <= 0 || inString {
		return false
	}
	i = t.skipSpace(stop)
	if stop = t.lineEnd(i); t.at(i) != '{' && t.at(i) != '[' || !json.Valid(t.unread[i:stop]) {
		return i < stop
	}
	next := t.at(t.skipSpace(stop))
	return next == ']' || next == '}' || next == ','
}

func nesting(c byte) int {
	switch c {
	case '{', '[':
		return 1
	case '}', ']':
		return -1
	}
	return 0
}

func isSpace(c int) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func (t *Text) skipSpace(i int) int {
	for isSpace(t.at(i)) {
		i++
	}
	return i
}

// dropSpace consumes white space, and returns the byte after it.
func (t *Text) dropSpace() int {
	for isSpace(t.at(0)) {
		n := 1
		for n < len(t.unread) && isSpace(int(t.unread[n])) {
			n++
		}
		t.advance(n)
	}
	return t.at(0)
}

// AtEnd reports whether only white space is left.
func (t *Text) AtEnd() bool { return t.at(t.skipSpace(0)) == end }

// Values cuts a text into JSON values. It does not parse them.
type Values struct {
	text   *Text
	layout Layout
	opened bool // the array's bracket was read
}

// Values starts on the rest of the text. An [Array] must start with its bracket.
func (t *Text) Values(layout Layout) *Values { return &Values{text: t, layout: layout} }

// Next returns the text of a value, valid until the next call, and its first
// line; or io.EOF. After any other error there is no telling where the next
// value starts. That cannot happen to [Lines] unless reading fails.
func (v *Values) Next() (text []byte, line int, err error) {
	t, size := v.text, 0
	if v.layout == Array {
		err = v.nextItem()
	} else if t.dropSpace() == end {
		err = io.EOF
	}
	switch {
	case err != nil:
	case v.layout == Lines:
		size = t.lineEnd(0)
	default:
		size, err = t.valueEnd()
	}
	if failure := t.failure(); failure != nil {
		err = failure
	}
	if err != nil {
		return nil, 0, err
	}
	text, line = t.unread[:size], t.line
	t.advance(size)
	// Files that were joined bring their marks along.
	return bytes.TrimPrefix(text, []byte("\uFEFF")), line, nil
}

// nextItem moves to the start of an item. A comma after the last is let pass,
// since it can hide nothing.
func (v *Values) nextItem() error {
	t := v.text
	c := t.dropSpace()
	if !v.opened || c == ',' {
		v.opened = true
		t.advance(1)
		if c = t.dropSpace(); c != ']' && c != end {
			return nil
		}
	}
	switch c {
	case end:
		return fmt.Errorf("line %d: the array is cut off: it has no closing bracket", t.line)
	case ']':
		if t.advance(1); t.dropSpace() == end {
			return io.EOF
		}
		return fmt.Errorf("line %d: there is more after the end of the array; if each line is a row, give --data-format jsonl, and to join arrays use jq -c '.[]'", t.line)
	}
	return fmt.Errorf("line %d: expected a comma or the array's closing bracket", t.line)
}

// valueEnd returns the length of the next value, going by quotes and brackets.
func (t *Text) valueEnd() (int, error) {
	depth := 0
	for i := 0; ; i++ {
		c := t.at(i)
		switch {
		case depth == 0 && i > 0 && (c == end || c == ',' || c == ']' || isSpace(c)):
			return i, nil
		case c == end:
			return 0, fmt.Errorf("line %d: the value that starts here is cut off, or lacks a closing bracket", t.line)
		case c == '"':
			for i++; t.at(i) != '"'; i++ {
				if t.at(i) == '\\' {
					i++
				}
				if endsLine(t.at(i)) {
					return 0, fmt.Errorf("line %d: a string is cut off, or lacks its closing quote", t.lineAt(i))
				}
			}
		case depth == 0 && (c == ',' || nesting(byte(c)) < 0):
			return 0, fmt.Errorf("line %d: expected a value, found %q", t.line, rune(c))
		case nesting(byte(c)) == 0:
			continue
		}
		if depth += nesting(byte(c)); depth == 0 {
			return i + 1, nil
		}
	}
}
