package pyregex

import (
	"slices"
	"strings"
	"testing"
)

func TestIgnoreCase(t *testing.T) {
	checkSearches(t, Options{IgnoreCase: true}.Compile, []searchCase{
		{`strasse`, texts{"Straße", "STRAẞE", "ﬆrasse"}, texts{"strase"}},
		{`^straße \d+$`, texts{"STRASSE 1", "straße 22"}, texts{"strase 1"}},
		{`stra\xdfe`, texts{"STRASSE"}, nil},
		{`^ß+$`, texts{"ssßSS"}, texts{"sss"}},
		{`^sss$`, texts{"sß", "ßs", "SSS"}, texts{"ßß", "ß"}},
		{`^office$`, texts{"oﬃce", "oﬀice", "ofﬁce"}, texts{"oﬁce"}},
		{`^s`, texts{"ſ"}, texts{"ß"}},
		{`^[ß]$`, texts{"ß", "ẞ"}, texts{"ss"}},
		{`^stra.e$`, texts{"STRAẞE"}, texts{"strasse"}},
		{`οδος`, texts{"ΟΔΟΣ", "οδοσ"}, nil},
		{`^ΐ$`, texts{"Ι\u0308\u0301", "\u1fd3"}, texts{"ι"}},
		{`^caf[é]$`, texts{"CAFE\u0301"}, nil},
		{"cafe\u0301", texts{"CAFÉ", "cafe\u0301"}, texts{"cafe"}},
		{`cafe`, nil, texts{"café", "cafe\u0301"}},
		{`^İ$`, texts{"İ", "i\u0307"}, nil},
		{"(?x) stras se # a road", texts{"STRAßE"}, nil},
		{`(?m)(?s)^a.b$`, texts{"x\nA\nB"}, nil},
		{`a(?-i:ss)`, texts{"Ass"}, texts{"aSS", "aß"}},
		{`(?a)ss`, texts{"SS"}, texts{"ß"}},
		{`(?<=strasse )1`, texts{"Straße 1"}, texts{"Weg 1"}},
		{`(?<=(ß)a)-\1`, texts{"ẞA-ß"}, nil},
		{`^(?:a|ß)+$`, texts{"AssA"}, texts{"as"}},
		{"a" + high, texts{"A" + high}, texts{"a" + low}},
		{"^" + strings.Repeat("s", 60) + "$", texts{"s" + strings.Repeat("ß", 29) + "S"}, texts{strings.Repeat("ß", 29)}},
	})
}

func TestALongRunOfLigaturesIsRefused(t *testing.T) {
	if _, err := (Options{IgnoreCase: true}).Compile(strings.Repeat("s", 30_000)); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}

func TestWholeWords(t *testing.T) {
	checkSearches(t, Options{WholeWords: true}.Compile, []searchCase{
		{`cat|dog`, texts{"a dog.", "cats, cat"}, texts{"cats", "hotdog", "caté", "cat\u0301"}},
		{`cat|cats`, texts{"cats"}, nil},
		{`v\d+`, texts{"(v12)"}, texts{"v12a", "dev1"}},
		{`C\+\+`, texts{"C++17"}, texts{"ObjC++"}},
		{`秘密|TODO`, texts{"这是秘密文件", "这是TODO文件"}, nil},
		{"(?ix) (a) \\1 # twice", texts{"b Aa"}, texts{"baa"}},
		{`(?a)caf`, nil, texts{"café"}},
	})
}

// The options must not change which patterns are valid, short of the bound on size.
func FuzzOptions(f *testing.F) {
	for _, c := range slices.Concat(searches, extendedSearches) {
		f.Add(c.pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		_, plain := CompileExtended(pattern)
		re, err := Options{IgnoreCase: true, WholeWords: true}.Compile(pattern)
		if (err == nil) != (plain == nil) && (err == nil || !strings.Contains(err.Error(), "too large")) {
			t.Fatalf("%q: %v with the options, and %v without", pattern, err, plain)
		}
		if err == nil {
			re.engine.MatchTimeout = Timeout / 100
			_, _ = re.Search("Straße\n" + high) // any outcome but a panic will do
		}
	})
}
