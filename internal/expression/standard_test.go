package expression

import (
	"fmt"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

var standardData = jsonvalue.MustParse(`{"n": 3, "s": "héllo", "l": [3, 1, 2, 1], "z": null, "m": {"b": [[1], [2]], "a": {"x": 1}, "e": ""}}`)

// All of these are true in standard CEL.
var standard = []string{
	`n + 1 == 4 && -n < 0 && n % 2 == 1 && -7 % 2 == -1 && n >= 3 && n <= 3 && n != 4 && false < true`,
	`size(s) == 5 && s.size() == 5 && s + "!" > s && s.contains("é") && s.startsWith("h") && s.endsWith("o") && s.matches("^h.l+")`,
	`s.charAt(1) == "é" && s.indexOf("l") == 2 && s.lastIndexOf("l") == 3 && s.substring(1, 3) == "él" && s.reverse() == "olléh"`,
	`s.upperAscii().lowerAscii().trim().replace("l", "L", 1).split("L").join("-") == "hé-lo" && strings.quote("a") == '"a"'`,
	`"%s %d %.2f %.1f %s %s".format([s, n, 1.5, 2.0, l, m.a]) == "héllo 3 1.50 2.0 [3, 1, 2, 1] {x: 1}"`,
	`l[0] == 3 && 2 in l && !(5 in l) && l + [4] == [3, 1, 2, 1, 4] && l != [3] && [] + l == l`,
	`l.sort() == [1, 1, 2, 3] && l.distinct() == [3, 1, 2] && l.reverse()[0] == 1 && l.slice(1, 3) == [1, 2]`,
	`m.b.flatten() == [1, 2] && lists.range(n) == [0, 1, 2] && l.sortBy(x, -x) == [3, 2, 1, 1]`,
	`l.all(x, x > 0) && l.exists(x, x == 2) && l.exists_one(x, x == 3) && !l.exists_one(x, x == 1)`,
	`l.filter(x, x > 1).map(x, x * 2) == [6, 4] && l.map(x, x > 2, x) == [3] && [].all(x, false)`,
	`l.map(x, l.filter(y, y < x)) == [[1, 2, 1], [], [1, 1], []] && m.b.all(x, x.all(x, x > 0))`,
	`l.all(i, x, l[i] == x) && m.exists(k, v, k == "e" && v == "") && l.transformList(i, x, i + x) == [3, 2, 4, 4]`,
	`m.a.transformMap(k, v, v + 1) == {"x": 2} && m.a.transformMapEntry(k, v, {v: k}) == {1: "x"}`,
	`has(m.a) && !has(m.c) && has(m.a.x) && "a" in m && !("c" in m) && m["a"] == {"x": 1} && {"x": 1} == m.a && size(m) == 3`,
	`m.?c.orValue(1) == 1 && m.?a.x.value() == 1 && !m.?c.d.hasValue() && l[?9].or(l[?0]) == optional.of(3) && !has(m.?c.d)`,
	`[?m.?c, ?m.a.?x] == [1] && {?"k": m.?c} == {} && m.?a.optMap(a, a.x + 1).value() == 2 && m.?a.optFlatMap(a, a.?y) == optional.none()`,
	`l.first().value() == 3 && l.last().value() == 1 && !optional.ofNonZeroValue(m.e).hasValue() && optional.unwrap([l[?0]]) == [3]`,
	`sets.contains(l, [1, 2]) && !sets.contains(l, [7]) && sets.equivalent(l, [1, 2, 3]) && !sets.equivalent(l, [1]) && sets.intersects(l, [9, 3])`,
	`[m.a, {"x": 1}, z, z, l, l].distinct().size() == 3 && !sets.intersects(l, [])`,
	`math.least(l) == 1 && math.greatest(1, n, 2) == 3 && math.least(n) == 3 && math.least(n, 1.5) == 1.5 && math.abs(-n) == 3 && math.sign(-n) == -1`,
	`math.ceil(1.2) == 2.0 && math.floor(2.0) == 2.0 && math.round(2.5) == 3.0 && math.sqrt(9) == 3.0 && math.bitAnd(n, 1) == 1 && math.isFinite(1.0)`,
	`int("12") == 12 && int(2.9) == 2 && double("1.5") == 1.5 && string(n) == "3" && bool("true") && bytes("a") + b"b" == b"ab" && uint(n) == 3u`,
	`type(s) == string && type(l) == list && type(m) == map && type(z) == null_type && type(n) == int && type(1.5) == double`,
	`timestamp("2026-01-02T23:00:00Z") + duration("2h") > timestamp("2026-01-03T00:00:00Z") && duration("90m").getHours() == 1`,
	`timestamp("2026-01-02T23:00:00Z").getHours("+02:00") == 1 && timestamp("2026-01-02T23:00:00-01:00").getDate() == 3`,
	`z == null && n != null && s != n && (n > 1 ? s : z) == s && cel.bind(x, m.c, true) && cel.bind(x, [], x + [1] + x == [1])`,
	`(m.c || true) && !(m.c && false) && [0, 1].exists(x, 1 / x == 1) && ![0, 1].all(x, 1 / x == 2)`,
}

// peer returns what cel-go's own interpreter answers for the standard data.
func peer() func(source string) string {
	env := must(cel.NewEnv(cel.OptionalTypes(), ext.Strings(), ext.Math(), ext.Lists(), ext.Sets(), ext.TwoVarComprehensions(), ext.Bindings()))
	data := map[string]any{"n": 3, "s": "héllo", "l": []any{3, 1, 2, 1}, "z": nil,
		"m": map[string]any{"b": []any{[]any{1}, []any{2}}, "a": map[string]any{"x": 1}, "e": ""}}
	return func(source string) string {
		tree, issues := env.Parse(source)
		result, _, err := must(env.Program(must(tree, issues.Err()))).Eval(data)
		if err != nil {
			return "error"
		}
		return fmt.Sprint(result)
	}
}

func TestStandardCEL(t *testing.T) {
	wantTrue(t, standardData, standard...)
	answer := peer()
	for _, source := range standard {
		if got := answer(source); got != "true" {
			t.Errorf("%s: cel-go gives %s", source, got)
		}
	}
}

// Each rule rewrites a capital letter: a Boolean, a Number or a List. Some of
// the leaves are errors.
var grammar = map[rune][]string{
	'B': {"true", "false", "m.c", "has(m.a)", "!(B)", "(B && B)", "(B || B)", "(N < N)", "(N == N)", "(N in L)", "(L == L)",
		"L.all(n, B)", "L.exists(n, B)", "L.exists_one(n, B)", "sets.contains(L, L)", "(B ? B : B)"},
	'N': {"n", "1", "0", "m.c", "(N + N)", "(N * N)", "(N % N)", "size(L)", "L[N]", "(B ? N : N)", "cel.bind(n, N, N)"},
	'L': {"l", "m.b[0]", "m.b[1]", "m.c", "[N, N]", "(L + L)", "L.map(n, N)", "L.filter(n, B)", "L.distinct()", "L.sort()"},
}

func derive(t *rapid.T, rule string, depth int) string {
	var out strings.Builder
	for _, c := range rule {
		choices, ok := grammar[c]
		if !ok {
			out.WriteRune(c)
			continue
		}
		if depth == 0 {
			choices = choices[:4]
		}
		out.WriteString(derive(t, rapid.SampledFrom(choices).Draw(t, "rule"), depth-1))
	}
	return out.String()
}

func TestAgreesWithCELGo(t *testing.T) {
	answer := peer()
	testenv.Property(t, 1500, func(p *rapid.T) {
		source := derive(p, "(B ? N < N : B) || L.exists(n, B)", 3)
		outcome, err := evaluate(t, source, standardData)
		got := fmt.Sprint(outcome.Holds)
		if err != nil {
			got = "error"
		}
		if want := answer(source); got != want {
			p.Fatalf("%s gives %s (%v), but %s in cel-go", source, got, err, want)
		}
	})
}
