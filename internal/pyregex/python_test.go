package pyregex

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/testenv"
)

var (
	seed     = flag.Uint64("pyregex.seed", 1, "seed of the comparison with Python")
	patterns = flag.Int("pyregex.patterns", 6000, "number of patterns to compare with Python")
)

type generator struct{ *rand.Rand }

// pick chooses among words that are separated by spaces.
func (g generator) pick(words string) string {
	list := strings.Split(words, " ")
	return list[g.IntN(len(list))]
}

func (g generator) join(most int, part func() string) string {
	var b strings.Builder
	for range g.IntN(most + 1) {
		b.WriteString(part())
	}
	return b.String()
}

func (g generator) char() string {
	if g.IntN(4) > 0 {
		return g.pick("a a a b b A 1 \n")
	}
	const rare = " _-]{#\t\x1c\b\u00a0éÉßẞkK\u212aiIıİ٣²\u0301‿😀\ufffd"
	runes := []rune(rare)
	return string(runes[g.IntN(len(runes))])
}

// noise is a piece of syntax in no particular place, so most often an error.
func (g generator) noise() string {
	return g.pick(`( ) [ ] [^ { } , - | * + ? \ \ # 0 1 8 (? (?P (?P< (?< (?( (?# > = : (?i) (?x) (?L) (?au: (?-i) ` +
		`(?i-i: (?-u: {2,1} {} \x6 \u006 \U00110000 \400 \8 \z \e \p{L} \k<n> \A`)
}

func (g generator) classMember() string {
	if g.IntN(2) == 0 {
		return g.char()
	}
	return g.pick(`a-c A-Z 0-9 \x00-\uffff \x80-\U0010ffff à-ÿ \d \D \s \S \w \W \b \n \141 \1 \] \- - [ ^ [:alpha:]`)
}

func (g generator) atom(depth int) string {
	switch n := g.IntN(40); {
	case n < 12 && depth > 0:
		return g.pick(`( ( ( ( (?: (?: (?P<n> (?P<é> (?> (?= (?! (?<= (?<! (?(1) (?(n) (?i: (?-i: (?s: (?m: (?x:`) + g.expr(depth-1) + ")"
	case n < 26:
		return g.char()
	case n < 30:
		return g.pick("[ [ [^") + g.classMember() + g.join(2, g.classMember) + "]"
	case n < 35:
		return g.pick(`. . \d \D \s \S \w \W \x61 \u00e9 \U0001F600 \141 \0 \n \. \é (?#c)`)
	case n < 37:
		return g.pick(`\1 \1 \2 (?P=n)`)
	case n < 39:
		// Not at the start of a match, where Python misapplies a scoped mode.
		return g.pick(`a(?a:\W) a(?a:\b) a(?u:\w) a(?ai:k)`)
	}
	return g.noise()
}

func (g generator) expr(depth int) string {
	expr := g.join(3, func() string {
		switch g.IntN(9) {
		case 0:
			return g.pick(`^ ^ $ $ \A \Z \b \B`)
		case 1, 2, 3:
			return g.atom(depth) + g.pick("* * + + ? ? {2} {,2} {1,} {1,2} {0} {,}") + g.pick("   ? +")
		}
		return g.atom(depth)
	})
	if g.IntN(4) == 0 {
		expr += "|" + g.expr(depth)
	}
	return expr
}

func (g generator) pattern() string {
	prefix := g.pick("     (?i) (?i) (?a) (?ai) (?m) (?s) (?x)")
	switch g.IntN(8) {
	case 0:
		return prefix + g.join(4, func() string { return g.noise() + g.join(1, g.char) })
	case 1, 2, 3:
		return prefix + "^(?:" + g.expr(2) + ")$"
	case 4:
		return prefix + "(" + g.expr(1) + ")" + g.pick(" ? *") + g.expr(1) + g.pick(`\1 \1$ (?(1)a|b)`)
	}
	return prefix + g.atom(2) + g.expr(2)
}

func TestAgreesWithPython(t *testing.T) {
	python := testenv.Reference(t, "python")
	type query struct {
		Pattern string   `json:"pattern"`
		Texts   []string `json:"texts"`
	}
	g := generator{rand.New(rand.NewPCG(*seed, 0))}
	queries := make([]query, *patterns)
	for i := range queries {
		queries[i].Pattern = g.pattern()
		for range 8 {
			queries[i].Texts = append(queries[i].Texts, g.join(5, g.char))
		}
	}
	input, err := json.Marshal(queries)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "-I", "testdata/search.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers [][]bool
	if err := json.Unmarshal(output, &answers); err != nil || len(answers) != len(queries) {
		t.Fatalf("got %d answers for %d patterns: %v", len(answers), len(queries), err)
	}

	refused, found := 0, map[bool]int{}
	for i, q := range queries {
		re, err := Compile(q.Pattern)
		if (err == nil) != (answers[i] != nil) {
			t.Errorf("Compile(%q): error %v, but Python accepts = %v", q.Pattern, err, answers[i] != nil)
		}
		if err != nil {
			refused++
			continue
		}
		for j, want := range answers[i] {
			found[want]++
			if got, err := re.Search(q.Texts[j]); got != want || err != nil {
				t.Errorf("%q on %q = %v, %v; Python says %v", q.Pattern, q.Texts[j], got, err, want)
				break
			}
		}
	}
	if min(refused, found[true], found[false]) < len(queries)/10 {
		t.Errorf("lopsided sample: %d refusals, answers %v", refused, found)
	}
}
