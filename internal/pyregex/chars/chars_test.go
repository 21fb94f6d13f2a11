package chars

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/dlclark/regexp2/v2"
	"golang.org/x/text/cases"
	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/testenv"
)

func TestFoldingIsUnicodes(t *testing.T) {
	fold := cases.Fold()
	for c := rune(0); c <= 0x1FFFF; c++ { // no later plane has case
		got, want := AppendFold(nil, c), []rune(fold.String(string(c)))
		if other := unicode.SimpleFold(c); !slices.Equal(got, AppendFold(nil, other)) {
			t.Errorf("%U and %U fold differently", c, other)
		}
		// Either case may stand for both, and for Cherokee we take the other one.
		if string(got) != string(want) && (!unicode.Is(unicode.Cherokee, c) || !strings.EqualFold(string(got), string(want))) {
			t.Errorf("%U folds to %U, want %U", c, got, want)
		}
	}
}

func TestInsideWord(t *testing.T) {
	for marked, want := range map[string]bool{
		"a|b": true, "a|1": true, "a|_": true, "я|é": true, "e|\u0301": true, "e\u0301|s": true, "क|ी": true,
		"|a": false, "a|": false, "a|-": false, "+|a": false, "a|²": false, "⚠\ufe0f|a": false, "⚠|\ufe0f": false,
		"秘|密": false, "a|密": false, "密|a": false, "ー|a": false, "か\u3099|a": false, "ม|่": false, "a|를": false,
	} {
		if got := InsideWord(strings.Replace(marked, "|", "", 1), strings.Index(marked, "|")); got != want {
			t.Errorf("%+q: got %v", marked, got)
		}
	}
}

func TestTheAssertionAgreesWithInsideWord(t *testing.T) {
	re := regexp2.MustCompile(NotInsideWord() + `.\z`)
	char := rapid.OneOf(rapid.SampledFrom([]rune("a1_ -密ーม่\u0301\ufe0f")), rapid.RuneFrom(nil, unicode.L, unicode.M, unicode.N))
	testenv.Property(t, 2000, func(t *rapid.T) {
		before, next := rapid.StringOfN(char, 0, 3, -1).Draw(t, "before"), string(char.Draw(t, "next"))
		if outside, err := re.MatchString(before + next); err != nil || outside == InsideWord(before+next, len(before)) {
			t.Fatalf("the assertion gives %v, %v", outside, err)
		}
	})
}
