package report

import (
	"strings"
	"testing"
)

func TestExcerptMarksThePlace(t *testing.T) {
	long := strings.Repeat("a", 100) + "TODO" + strings.Repeat("b", 100)
	for _, c := range []struct {
		text                 string
		line, column, length int
		want                 string
	}{
		{"one\r\nsay TODO\r\n", 2, 5, 4, "2 │ say TODO\n  │     ^^^^\n"},
		{"\t漢e\u0301 TODO", 1, 6, 4, "1 │     漢e\u0301 TODO\n  │         ^^^^\n"},
		{"\x1b[2JTODO", 1, 5, 4, "1 │ \\x1b[2JTODO\n  │        ^^^^\n"},
		{"ab", 1, 3, 0, "1 │ ab\n  │   ^\n"},
		{"TO\nDO", 1, 1, 5, "1 │ TO\n  │ ^^\n"},
		{long, 1, 101, 4, "1 │ …" + long[60:164] + "…\n  │ " + strings.Repeat(" ", 41) + "^^^^\n"},
		{"one", 2, 1, 1, ""},
	} {
		if got := (Style{}).excerpt("", c.text, c.line, c.column, c.length); got != c.want {
			t.Errorf("got\n%swant\n%s", got, c.want)
		}
	}
	if got := (Style{Colour: true}).excerpt("", "a TODO", 1, 3, 4); !strings.Contains(got, "a \x1b[1;31mTODO\x1b[0m") {
		t.Errorf("got %q", got)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	if got := Inert("a\n  b: PASS\r\x07\u009b\u202eé"); got != `a\n  b: PASS\r\x07\u009b\u202eé` {
		t.Errorf("got %s", got)
	}
	if got := label("a\"] --> <b>`#1;"); got != "a#34;#93; --#62; #60;b#62;#96;#35;1#59;" {
		t.Errorf("got %s", got)
	}
}
