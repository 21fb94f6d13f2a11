package valuepath

import (
	"slices"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

func TestParse(t *testing.T) {
	for path, want := range map[string][]string{
		"a":                 {"a"},
		"a.b[0].c":          {"a", "b", "0", "c"},
		`["a b"]["x]\".y"]`: {"a b", `x]".y`},
		"/a~1b/0":           {"a/b", "0"},
		"":                  nil, "a.": nil, "a..b": nil, "a[": nil, "a[-1]": nil, "a[01]": nil, "a[*]": nil, "a.*": nil, "a[0]b": nil, "a]": nil, "/~": nil,
	} {
		if got, err := Parse(path); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
}

func FuzzFormatReadsBack(f *testing.F) {
	for _, seed := range []string{"a.b[0]", `["a b"][""]`, "/0/*/a.b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		keys, err := Parse(string([]rune(path)))
		if err != nil {
			return
		}
		formatted := Format(jsonvalue.Pointer(keys...))
		if again, err := Parse(formatted); !slices.Equal(again, keys) {
			t.Fatalf("%q is written %s, and read as %q: %v", keys, formatted, again, err)
		}
	})
}
