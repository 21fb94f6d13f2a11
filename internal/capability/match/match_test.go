package match

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/capability/capabilitytest"
	"github.com/openverify/openverify/internal/capability/text"
	"github.com/openverify/openverify/internal/finding"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

var (
	parse = jsonvalue.MustParse
	str   = jsonvalue.String
)

func call(ctx context.Context, config, value jsonvalue.Value) (jsonvalue.Value, error) {
	return capabilitytest.Call(ctx, Provider(), config.With("in", str("/text")), jsonvalue.Object(jsonvalue.Pair("text", value)))
}

// occurrences returns the offsets at which a term is excluded, as "0-4 6-10".
func occurrences(t *testing.T, options, term, text string) string {
	t.Helper()
	outputs, err := call(t.Context(), parse(options).With("excludes", jsonvalue.Strings(term)), str(text))
	if err != nil {
		t.Fatal(err)
	}
	var spans []string
	for _, evidence := range outputs.At("/result/evidence").Items() {
		spans = append(spans, fmt.Sprintf("%s-%s", evidence.At("/structured_data/start"), evidence.At("/structured_data/end")))
	}
	required := capabilitytest.Status(call(t.Context(), parse(options).With("contains", jsonvalue.Strings(term)), str(text)))
	if (required == "PASS") != (spans != nil) {
		t.Errorf("%+q in %+q: contains gives %s, and excludes finds %v", term, text, required, spans)
	}
	return strings.Join(spans, " ")
}

func TestOptions(t *testing.T) {
	for options, table := range map[string][][3]string{
		`{"ignore_case":true}`: {
			{"todo", "ToDo, TODO", "0-4 6-10"},
			{"straße", "STRASSE Straße STRAẞE", "0-7 8-14 15-21"},
			{"x", "ßİ\u212a😀ȺX", "5-6"},
			{"οδος", "ΟΔΟΣ οδοσ", "0-4 5-9"},
			{"office", "Oﬃce", "0-4"},
			{"café", "CAFE\u0301 CAFÉ", "0-5 6-10"},
			{"cafe\u0301", "CAFÉ", "0-4"},
			{"cafe", "café cafe\u0301", ""},
			{"ậ", "A\u0302\u0323 Â\u0323", "0-3 4-6"},
			{"s", "ß", ""},
			{"ss", "sß", "1-2"},
			{"of", "oﬀ", ""},
			{"i", "İı", ""},
			{"한", "\u1112\u1161\u11ab", "0-3"},
			{"하", "한 \u1112\u1161\u11ab", ""},
			{"\xed\xa0\x80a", "\xed\xa0\x81A\xed\xa0\x80A", "2-4"},
		},
		`{"whole_words":true}`: {
			{"cat", "cat cats bobcat cat_1 cat9 caté cat\u0301 Cat (cat)", "0-3 42-45"},
			{"a a", "ba a a", "3-6"},
			{"C++", "C++17 ObjC++", "0-3"},
			{"--force", "x--force --forced", "1-8"},
			{"秘密", "这是秘密文件", "2-4"},
			{"ลับ", "ความลับของ", "4-7"},
			{"TODO", "⚠\ufe0fTODO这", "2-6"},
		},
		`{"ignore_case":true,"whole_words":true}`: {
			{"strasse", "Hauptstraße STRAẞE Straßen", "12-18"},
		},
	} {
		for _, c := range table {
			if got := occurrences(t, options, c[0], c[1]); got != c[2] {
				t.Errorf("%s: %+q in %+q: got %q, want %q", options, c[0], c[1], got, c[2])
			}
		}
	}
}

func TestOptionsApplyToPatterns(t *testing.T) {
	config := parse(`{"matches":["strasse \\d"],"ignore_case":true,"whole_words":true}`)
	for text, want := range map[string]string{"Straße 1": "PASS", "Straße 12": "FAIL", "Hauptstraße 1": "FAIL"} {
		if got := capabilitytest.Status(call(t.Context(), config, str(text))); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestEachPartOfAValueIsSearched(t *testing.T) {
	config := parse(`{"contains":["42","true","id","ab","null"],"excludes":["café","7"],"matches":["^b$","^a.*b$"]}`)
	outputs, err := call(t.Context(), config, parse(`{"id":[42,true,null,"a","b"],"a/b":{"café":["","x\n caf\u00e9"]},"n":17}`))
	if err != nil {
		t.Fatal(err)
	}
	want := parse(`[
		{"message":"the required text \"ab\" is missing","structured_data":{"code":"required_text_missing","pointer":"/text","term":"ab"}},
		{"message":"the required text \"null\" is missing","structured_data":{"code":"required_text_missing","pointer":"/text","term":"null"}},
		{"message":"the text \"café\" is not allowed, and is in the key","structured_data":{"code":"prohibited_text","pointer":"/text/a~1b/café","term":"café","in_key":true}},
		{"message":"the text \"café\" is not allowed","structured_data":{"code":"prohibited_text","pointer":"/text/a~1b/café/1","term":"café","line":2,"column":2,"start":3,"end":7}},
		{"message":"the text \"7\" is not allowed","structured_data":{"code":"prohibited_text","pointer":"/text/n","term":"7"}}]`)
	if got := outputs.At("/result/evidence"); !got.Equal(want) {
		t.Errorf("got %s", got)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range [][3]string{
		{`{"ignore_case":true}`, `"a"`, "nothing to look for"},
		{`{"contains":["a"],"excludes":[]}`, `"a"`, `"excludes" is an empty list`},
		{`{"matches":[""]}`, `"a"`, `"matches" holds an empty string`},
		{`{"matches":["a)"],"whole_words":true}`, `"a"`, `the pattern "a)" is invalid: unbalanced parenthesis at position 1`},
		{`{"excludes":["\u0301"],"ignore_case":true}`, `"a"`, "starts with a combining character"},
		{`{"excludes":["a"]}`, `null`, "text: it is null"},
		{`{"matches":["^(a|aa)+\\1$"]}`, `"` + strings.Repeat("a", 80) + `!"`, "too slow"},
	} {
		if _, err := call(t.Context(), parse(c[0]), parse(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[0], err)
		}
	}
	if CheckPattern(`(?<n>\p{L})`) != nil || CheckPattern(`(`) == nil {
		t.Error("CheckPattern does not take the extended dialect, or takes anything")
	}
}

func TestLongWorkIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, config := range []string{`{"excludes":["x"]}`, `{"contains":["x"],"ignore_case":true}`, `{"matches":["x"]}`} {
		for _, value := range []jsonvalue.Value{str(strings.Repeat("é", pollEvery)), jsonvalue.Array(make([]jsonvalue.Value, 10_000)...)} {
			if _, err := call(ctx, parse(config), value); !errors.Is(err, context.Canceled) {
				t.Errorf("%s on %s: got %v", config, value.Kind(), err)
			}
		}
	}
}

func TestEveryHitInALongLineIsCounted(t *testing.T) {
	const hits = capability.MaxFindings + 7
	config := parse(`{"excludes":["strasse"],"ignore_case":true,"whole_words":true}`)
	outputs, err := call(t.Context(), config, str(strings.Repeat("Die Straße ist noch lang, und die Nacht ist kalt. ", hits)))
	total, _ := outputs.At("/result/output/observations/total_findings").Int()
	if column, _ := outputs.At("/result/evidence/19/structured_data/column").Int(); err != nil || total != hits || column != 19*50+5 {
		t.Errorf("got %d findings, the 20th in column %d, and %v", total, column, err)
	}
}

func TestAgreesWithTheStandardCapability(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "a", "b", "A", "\n", "\r", " ", "é", "\u0301", "😀", "\xed\xa0\x80"})
	texts := func(least, most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(piece, least, most), func(pieces []string) string { return strings.Join(pieces, "") })
	}
	patterns := rapid.SampledFrom([]string{`a+b`, `^a`, `(?i)aa`, `\bb`, `(?m)a$`, `\p{M}`})
	testenv.Property(t, 500, func(t *rapid.T) {
		list := func(g *rapid.Generator[string]) jsonvalue.Value {
			return jsonvalue.Strings(rapid.SliceOfN(g, 1, 2).Draw(t, "list")...)
		}
		required, prohibited, wanted, value := list(texts(1, 2)), list(texts(1, 2)), list(patterns), str(texts(0, 8).Draw(t, "text"))
		ours, err := call(t.Context(), jsonvalue.Object().With("contains", required).With("excludes", prohibited).With("matches", wanted), value)
		standard, _ := text.Provider().Capabilities[0].Prepare(jsonvalue.Object().With("required", required).With("prohibited", prohibited).With("patterns", wanted))
		theirs, _ := standard.Call(t.Context(), jsonvalue.Object().With("text", value))
		want := theirs.Outputs.Get("result")
		if err != nil || !ours.At("/result/verdict").Equal(want.Get("verdict")) || ours.At("/result/evidence").Len() != want.Get("evidence").Len() {
			t.Fatalf("got %s, %v; want %s", ours, err, want)
		}
		for i, evidence := range want.Get("evidence").Items() {
			got := ours.At("/result/evidence").Index(i)
			if !got.Get("structured_data").Equal(evidence.Get("structured_data").With("pointer", str("/text"))) || finding.Describe(got) != finding.Describe(evidence) {
				t.Fatalf("got %s, want %s", got, evidence)
			}
		}
	})
}

// checkFolding compares with definition D145 of the Unicode Standard.
func checkFolding(t interface{ Fatalf(string, ...any) }, text string, limit int) {
	var f folding
	for f.read < len(text) {
		f.extend(text, limit)
	}
	if f.original(len(f.bytes)) != len(text) {
		t.Fatalf("%+q: the end is mapped to %d", text, f.original(len(f.bytes)))
	}
	want := norm.NFD.String(cases.Fold().String(norm.NFD.String(text)))
	// Cherokee folds to the other case here, and norm breaks up a long run of marks.
	if string(f.bytes) != want && !strings.ContainsFunc(want, func(c rune) bool { return c == '\u034f' || unicode.Is(unicode.Cherokee, c) }) {
		t.Fatalf("%+q: got %+q, want %+q", text, f.bytes, want)
	}
}

func TestFoldingOfEachCharacter(t *testing.T) {
	for c := rune(0); c < 0x30000; c++ {
		checkFolding(t, "A"+string(c)+"\u0323", 8)
	}
}

func FuzzFolding(f *testing.F) {
	for _, seed := range []string{"Straße", "A\u0302\u0323b", "ᾷ\u0301\u0f73", "\xed\xa0\x80\u0301", "한\u11ab"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, limit uint8) { checkFolding(t, str(text).Text(), int(limit)+1) })
}

func TestEquivalentTextsGiveTheSameVerdict(t *testing.T) {
	char := rapid.SampledFrom([]rune("sSßeÉé\u0301\u0323ﬁfiσΣς하한 "))
	testenv.Property(t, 300, func(t *rapid.T) {
		term, text := "s"+rapid.StringOfN(char, 0, 1, -1).Draw(t, "term"), rapid.StringOfN(char, 0, 12, -1).Draw(t, "text")
		config := parse(`{"ignore_case":true}`).With("contains", jsonvalue.Strings(term)).With("whole_words", jsonvalue.Bool(rapid.Bool().Draw(t, "whole")))
		var verdicts []string
		for _, form := range []string{text, norm.NFC.String(text), norm.NFD.String(text), strings.ToUpper(text)} {
			verdicts = append(verdicts, capabilitytest.Status(call(t.Context(), config, str(form))))
		}
		if len(slices.Compact(slices.Clone(verdicts))) != 1 || verdicts[0] == "ERROR" {
			t.Fatalf("got %v", verdicts)
		}
	})
}

func passing(t testing.TB, options string, value jsonvalue.Value) func() {
	judge, err := prepare(parse(options).With("contains", jsonvalue.Strings("Migration", "Rollback")).With("excludes", jsonvalue.Strings("TODO", "TBD")))
	if err != nil {
		t.Fatal(err)
	}
	ctx, r := t.Context(), new(capability.Report)
	return func() {
		if err := judge.Call(ctx, value, r); err != nil || r.Outputs(ctx).Get("result").Get("verdict").Text() != "PASS" {
			t.Fatal("no pass", err)
		}
	}
}

func TestAPassAllocatesNothing(t *testing.T) {
	for _, options := range []string{`{}`, `{"ignore_case":true,"whole_words":true}`} {
		for _, value := range []string{`"Migration and Rollback"`, `{"a":["Migration: Straße, 한, e\u0302\u0323",true],"b":"Rollback"}`} {
			// The least of several, since a pool may drop what it holds at any time.
			least, pass := 1.0, passing(t, options, parse(value))
			for range 20 {
				least = min(least, testing.AllocsPerRun(1, pass))
			}
			if least != 0 {
				t.Errorf("%s on %s allocates", options, value)
			}
		}
	}
}

func BenchmarkPass(b *testing.B) {
	for _, c := range [][3]string{
		{"plain", `{}`, "The index is rebuilt. "},
		{"options", `{"ignore_case":true,"whole_words":true}`, "The index is rebuilt. "},
		{"cyrillic", `{"ignore_case":true,"whole_words":true}`, "Индекс готов. "},
	} {
		b.Run(c[0], func(b *testing.B) {
			text := strings.Repeat(c[2], 20) + "Migration and Rollback"
			pass := passing(b, c[1], str(text))
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				pass()
			}
		})
	}
}
