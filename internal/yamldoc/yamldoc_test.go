package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

func read(text string) string {
	n, err := Parse([]byte(text))
	if err != nil {
		return err.Error()
	}
	v, err := n.Value()
	if err != nil {
		return err.Error()
	}
	return v.String()
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       `null`,
		"---\n# nothing\n---\na\n...\n":          `"a"`,
		"{on: no, d: 2026-01-02, 1: y, null: ~}": `{"1":"y","d":"2026-01-02","null":null,"on":"no"}`,
		"[True, 'true', !!str 1, 1_000, 12:30, 1.2.3, +, 0x]":      `[true,"true","1","1_000","12:30","1.2.3","+","0x"]`,
		"[007, +1, -0.5, .5, 5., 1e3, 0x1F, 0o17, 0, 0.0]":         `[7,1,-0.5,0.5,5.0,1000.0,31,15,0,0.0]`,
		"[9007199254740993, 123456789012345678901234567890]":       `[9007199254740993,123456789012345678901234567890]`,
		"[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 3}]": `[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}]`,
		"{'<<': 1}": `{"<<":1}`,
	} {
		if got := read(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"a: 1\n'a': 2":   `line 2, column 1: the key "a" is repeated`,
		"a: &a [*a]":     "line 1, column 8: the alias *a is inside",
		"a: &a {<<: *a}": "the alias *a is inside",
		"a: {<<: 1}":     "<< merges a map",
		"a: 1e9999999":   "line 1, column 4: the number 1e9999999 is out of range",
		"a: -.inf":       "JSON has no number",
		"{[a]: 1}":       "a key must be a text",
		"a: !!binary x":  "as a tag",
		"a:\n\t- b":      "line 2, column 1: this is not YAML",
		bomb:             "passes the limit",
		strings.Repeat("[", 300) + strings.Repeat("]", 300): "nested deeper",
	} {
		if got := read(text); !strings.Contains(got, want) {
			t.Errorf("%.60s\n got %.200s\nwant %s", text, got, want)
		}
	}
}
