package yamldoc

import (
	"bytes"
	"strconv"
	"unicode"

	"github.com/openverify/openverify/jsonvalue"
)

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
		if !unicode.IsSpace(r) {
			if visible = append(visible, r); i >= offset {
				break
			}
		}
	}
	line := 0
	for text := range bytes.Lines(source) {
		if line++; line < n.Line || line == n.Line && n.block {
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
