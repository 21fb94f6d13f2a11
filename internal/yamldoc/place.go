package yamldoc

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/openverify/openverify/jsonvalue"
)

// A source finds places in a document. It is quick when they come in order.
type source struct {
	lines                [][]byte
	line, column, offset int // the last place
}

func newSource(data []byte) *source { return &source{lines: slices.Collect(bytes.Lines(data))} }

// from returns a line from a column on.
func (s *source) from(line, column int) []byte {
	if line < 1 || line > len(s.lines) {
		return nil
	}
	if line != s.line || column < s.column {
		s.line, s.column, s.offset = line, 1, 0
	}
	for text := s.lines[line-1]; s.column < column; s.column++ {
		_, size := utf8.DecodeRune(text[s.offset:])
		s.offset += size
	}
	return s.lines[line-1][s.offset:]
}

// At returns the part that a JSON Pointer leads to, or the last one on the way
// that exists. For a member of a map it returns the key.
func (n *Node) At(pointer string) *Node {
	keys, _ := jsonvalue.SplitPointer(pointer)
	found := n
	for _, key := range keys {
		from := n
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Items) {
			found, n = n.Items[i], n.Items[i]
		}
		for _, e := range from.Entries {
			if e.Key.Text == key {
				found, n = e.Key, e.Value
			}
		}
		if n == from {
			break
		}
	}
	return found
}

// Within returns the place of one character of a scalar's text, by its offset
// in code points, given the document's source.
//
// Quotes, escapes and folding make the two differ, so it finds each visible
// character of the text in turn.
func (n *Node) Within(source []byte, offset int) *Node {
	var visible []rune
	for i, r := range []rune(n.Text) {
		if !strings.ContainsRune(" \t\r\n", r) {
			if visible = append(visible, r); i >= offset {
				break
			}
		}
	}
	line := 0
	for text := range bytes.Lines(source) {
		if line++; line < n.Line || line == n.Line && n.Block {
			continue
		}
		for i, r := range []rune(string(text)) {
			if len(visible) == 0 || r != visible[0] || line == n.Line && i+1 < n.Column {
				continue
			}
			if visible = visible[1:]; len(visible) == 0 {
				return &Node{Line: line, Column: i + 1}
			}
		}
	}
	return n
}
