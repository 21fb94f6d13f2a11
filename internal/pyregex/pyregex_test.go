package pyregex

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/dlclark/regexp2/v2"
)

const high, low = "\xed\xa0\x80", "\xed\xb0\x80" // U+D800 and U+DC00 in WTF-8

type texts = []string

type searchCase struct {
	pattern string
	yes, no texts
}

var searches = []searchCase{
	{``, texts{"", "a"}, nil},
	{`^a$`, texts{"a", "a\n"}, texts{"a\n\n", "a\r\n", "b\na"}},
	{`\Aa\Z`, texts{"a"}, texts{"a\n"}},
	{`(?m)^a$`, texts{"b\na\nc"}, texts{"b\ra"}},
	{`^.\Z`, texts{"\r", "\u2028", "😀", high}, texts{"\n", high + low}},
	{`(?s:.).`, texts{"\na"}, texts{"a\n"}},
	{`\d`, texts{"٣"}, texts{"²"}},
	{`\w`, texts{"é", "²", "_"}, texts{"\u0301", "‿", "\u200d", high}},
	{`[^\W\d]`, texts{"é", "_"}, texts{"1", "-", high}},
	{`\s`, texts{"\x1c", "\u0085"}, texts{"\ufeff", "\u200b"}},
	{`(?a)[\w\s]`, texts{"a", "\v"}, texts{"é", "\x1c"}},
	{`(?a:\W)`, texts{"é"}, texts{"e"}},
	{`a\b`, texts{"a", "a\u0301"}, texts{"aé"}},
	{`\B`, texts{"-", "ab"}, texts{"", "a"}},
	{`\x41\u00e9\U0001F600\101\08[\b]\-`, texts{"Aé😀A\x008\b-"}, nil},
	{`[\ud800-\udbff][\udc00-\udfff]`, texts{high + low}, texts{high + high, low + low, "𐀀"}},
	{"a" + high, texts{"a" + high}, texts{"a" + low, "a\ufffd", "a\U000cd800"}},
	{`[\x00-\uffff]`, texts{high}, texts{"\U000cd800"}},
	{`[]a-]`, texts{"]", "-"}, texts{"b"}},
	{`[a-c-[b]]`, texts{"b]", "[]"}, texts{"a"}},
	{`^a{,2}$`, texts{"", "aa"}, texts{"aaa"}},
	{`a{}b{1, 2}{`, texts{"a{}b{1, 2}{"}, texts{"ab{"}},
	{`^a{300}(b)\1$`, texts{strings.Repeat("a", 300) + "bb"}, texts{strings.Repeat("a", 299) + "bb"}},
	{"^(?:" + strings.Repeat("ab|", 300) + "cd)$", texts{"ab", "cd"}, texts{"", "a"}},
	{`^a{1,4294967294}$`, texts{"aaa"}, texts{""}},
	{`a*+a|(?>b+)b`, nil, texts{"aaa", "bbb"}},
	{`^(?:a|ab){2}+$`, texts{"aa"}, texts{"aba"}},
	{`(?P<n>a)(b)\2(?P=n)`, texts{"abba"}, texts{"abaa"}},
	{`(a)?b\1`, texts{"aba"}, texts{"b"}},
	{`^(<)?a(?(1)>|!)$`, texts{"<a>", "a!"}, texts{"<a!", "a>"}},
	{`(?<=ab|cd)e`, texts{"cde"}, texts{"ade"}},
	{`(?<=(.){2})-\1`, texts{"ab-b"}, texts{"ab-a"}},
	{`(?i)ik(?-i:s)`, texts{"ı\u212as", "İKs"}, texts{"ikS"}},
	{`(?ai)[k]`, texts{"K"}, texts{"\u212a"}},
	{"(?x) a + (?#c) [ ] \\# # (\n b", texts{"aa #b"}, texts{"a#b"}},
}

var extendedSearches = []searchCase{
	{`\p{L}\p{Letter}\P{gc=Lu}`, texts{"éπa"}, texts{"éπA", "1πa"}},
	{`\p{Script=Greek}\p{sc=Grek}`, texts{"πα"}, texts{"πa"}},
	{`[^\P{ASCII}\p{Nd}]`, texts{"a"}, texts{"1", "é"}},
	{`\p{Cs}`, texts{high}, texts{"\U000cd800"}},
	{`\p{Any}\p{Line_Separator}`, texts{high + "\u2028"}, texts{"a\n"}},
	{`\P{Any}`, nil, texts{"", "a"}},
	{`(?i)\p{Lu}`, texts{"a"}, texts{"1"}},
	{`(?<n>a)(b)\k<n>\2(?<=b)`, texts{"abab"}, texts{"abba"}},
}

var refusals = map[string]string{
	`*a`:            "nothing to repeat at position 0",
	`é\b+`:          "nothing to repeat at position 3",
	`a{1}{2}`:       "multiple repeat at position 4",
	`a{2,1}`:        "min repeat greater than max repeat at position 1",
	`a{4294967295}`: "the repetition number is too large at position 1",
	`a(b`:           "missing ), unterminated subpattern at position 1",
	`a)`:            "unbalanced parenthesis at position 1",
	`[]`:            "unterminated character set at position 0",
	`[z-a]`:         "bad character range z-a at position 1",
	`[\d-z]`:        `bad character range \d-z at position 1`,
	`a\`:            "bad escape (end of pattern) at position 1",
	`\p{L}`:         `bad escape \p at position 0`,
	`\u12`:          `incomplete escape \u12 at position 0`,
	`\N{DASH}`:      `\N{NAME} is not supported (write the character as \uXXXX or \UXXXXXXXX) at position 0`,
	`(?<n>a)`:       "unknown extension (?< at position 0",
	`(?P<1>a)`:      `bad character in group name "1" at position 4`,
	`(a\1)`:         "cannot refer to an open group at position 2",
	`(?(2)a)(b)`:    "invalid group reference 2 at position 0",
	`(?<=a|bc)`:     "look-behind requires fixed-width pattern at position 0",
	`(?<=(a)\1)`:    "a look-behind can refer only to groups that end before it at position 7",
	`a(?i)`:         "global flags not at the start of the expression at position 1",
	`(?a)(?u)`:      "flags 'a' and 'u' are incompatible at position 4",
}

func checkSearches(t *testing.T, compile func(string) (*Regexp, error), cases []searchCase) {
	t.Helper()
	for _, c := range cases {
		re, err := compile(c.pattern)
		if err != nil {
			t.Errorf("%q: %v", c.pattern, err)
			continue
		}
		if re.String() != c.pattern {
			t.Errorf("String() = %q, want %q", re, c.pattern)
		}
		var wg sync.WaitGroup
		for want, list := range map[bool]texts{true: c.yes, false: c.no} {
			for _, text := range list {
				wg.Go(func() {
					if got, err := re.Search(text); got != want || err != nil {
						t.Errorf("%q on %.40q = %v, %v; want %v", c.pattern, text, got, err, want)
					}
				})
			}
		}
		wg.Wait()
	}
}

func TestSearch(t *testing.T) {
	checkSearches(t, Compile, searches)
	checkSearches(t, CompileExtended, searches)
	checkSearches(t, CompileExtended, extendedSearches)
}

func TestRefusals(t *testing.T) {
	for pattern, want := range refusals {
		if _, err := Compile(pattern); err == nil || err.Error() != want {
			t.Errorf("Compile(%q): %v, want %s", pattern, err, want)
		}
	}
	for _, pattern := range []string{`\pL`, `\p{L`, `\p{}`, `\p{Greek}`, `\p{letter}`, `[a-\p{L}]`, `\k<n>`, `(?<n>a)(?<n>b)`} {
		if _, err := CompileExtended(pattern); err == nil {
			t.Errorf("CompileExtended(%q) succeeded", pattern)
		}
	}
}

func TestSizeBounds(t *testing.T) {
	var sparse []rune
	for i := range rune(maxSpans + 1) {
		sparse = append(sparse, 0x20000+2*i)
	}
	for pattern, want := range map[string]string{
		strings.Repeat("(", maxDepth+1) + strings.Repeat(")", maxDepth+1): "nested",
		strings.Repeat("a", maxPattern+1):                                 "too large",
		strings.Repeat(`\p{Alpha}`, 1000):                                 "too large",
		"[" + string(sparse) + "]":                                        "separate ranges",
	} {
		if _, err := CompileExtended(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", pattern, err, want)
		}
	}
}

func TestHugeCountsCompileInLittleMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, pattern := range []string{
		`a{4294967294}`, `(?i)a{200000000}b`, `(?i)ab{200000000}`, `(?i)(?:(?:a{200}){1000}){1000}b`,
		`(?:(?:a{65536}){65536}){65536}`, `(?<=([Aa]){200000000})\1`,
	} {
		checkSearches(t, Compile, []searchCase{{pattern: pattern, no: texts{"aab"}}})
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 20<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestWordClassesAreComplements(t *testing.T) {
	var all []rune
	for c := range rune(unicode.MaxRune + 1) {
		all = append(all, c)
	}
	checkUntimed(t, `(?=\w)\W|(?!\w)[^\W]|[^\w\W]`, string(all)+high, false)
}

func TestLargeText(t *testing.T) {
	text := strings.Repeat("ab c\n", 1<<20)
	checkUntimed(t, `^(.|\n)*$`, text, true)
	checkUntimed(t, `^(\w+\s)*$`, text, true)
}

// checkUntimed lifts the timeout, so that a slow machine cannot fail the test.
func checkUntimed(t *testing.T, pattern, text string, want bool) {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	re.engine.MatchTimeout = regexp2.DefaultMatchTimeout
	if got, err := re.Search(text); got != want || err != nil {
		t.Errorf("%q = %v, %v; want %v", pattern, got, err, want)
	}
}

func TestTooSlow(t *testing.T) {
	re, err := Compile(`^(a|aa)+$`)
	if err != nil {
		t.Fatal(err)
	}
	if found, err := re.Search(strings.Repeat("a", 100) + "!"); found || !errors.Is(err, ErrTooSlow) {
		t.Errorf("got %v, %v; want ErrTooSlow", found, err)
	}
}

func FuzzTranslate(f *testing.F) {
	for _, c := range searches {
		f.Add(c.pattern, false)
	}
	for _, c := range extendedSearches {
		f.Add(c.pattern, true)
	}
	for pattern := range refusals {
		f.Add(pattern, false)
	}
	f.Fuzz(func(t *testing.T, pattern string, extended bool) {
		expr, err := translate(pattern, extended, Options{})
		if err != nil {
			return
		}
		re, err := compile(pattern, extended, Options{})
		if err != nil {
			t.Fatalf("%q became %q: %v", pattern, expr, err)
		}
		re.engine.MatchTimeout = Timeout / 100
		_, _ = re.Search("ab\n" + high) // any outcome but a panic will do
	})
}
