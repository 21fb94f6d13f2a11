package jsonvalue_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/openverify/openverify/jsonvalue"
)

var canonical = map[string]string{
	` {"b": 1, "a": [true, null, {}]} `:                  `{"a":[true,null,{}],"b":1}`,
	`[1,1.0,-0,-0.0,1e21,1e-7,1E2,0.0001]`:               `[1,1.0,0,-0.0,1e+21,1e-07,100.0,0.0001]`,
	`[1e16,9999999999999998.0,1e-999]`:                   `[1e+16,9999999999999998.0,0.0]`,
	`[9007199254740993,-123456789012345678901234567890]`: `[9007199254740993,-123456789012345678901234567890]`,
	`"é😀\/<>&\u0000\t` + "\x7f" + `"`:                    `"\u00e9\ud83d\ude00/<>&\u0000\t\u007f"`,
	`["\ud800","\udc00\ud800","\uD83D\uDE00"]`:           `["\ud800","\udc00\ud800","\ud83d\ude00"]`,
	`{"😀":1,"\uffff":2,"":3}`:                            `{"":3,"\uffff":2,"\ud83d\ude00":1}`,
}

func TestCanonicalForm(t *testing.T) {
	for text, want := range canonical {
		if got := jsonvalue.MustParse(text).String(); got != want {
			t.Errorf("%s is written as %s, want %s", text, got, want)
		}
	}
}

var refusals = []struct {
	text, pointer string
	line, column  int
	says          string
}{
	{" \n", "", 2, 1, "empty"},
	{"\uFEFF{}", "", 1, 1, "byte order mark"},
	{"\xFF\xFE{\x00}\x00", "", 1, 1, "UTF-16"},
	{"{\"a\": 1,\n \"é\": {\"k\": 1, \"b\": 2, \"k\": 2}}", "/é/k", 2, 24, "twice"},
	{`{"a":1,"\u0061":2}`, "/a", 1, 8, "twice"},
	{`[[1],[2,[3,x]]]`, "/1/1/1", 1, 12, `found "x"`},
	{`[1,{"a":[1,2],"b":[7,8 9]}]`, "/1/b", 1, 24, "expected ','"},
	{`[1,{"a":[1,x]}]`, "/1/a/1", 1, 12, "expected a value"},
	{`{"a/b": NaN}`, "/a~1b", 1, 9, `"NaN"`},
	{`[1,]`, "", 1, 3, "no comma"},
	{`{'a': 1}`, "", 1, 2, "single quote"},
	{`{} // done`, "", 1, 4, "comment"},
	{`{} {}`, "", 1, 4, "end of the text"},
	{`[1e999]`, "/0", 1, 2, "too large"},
	{`1e9999999`, "", 1, 1, "too large"},
	{strings.Repeat("9", 4301), "", 1, 1, "4300 digits"},
	{`007`, "", 1, 1, "cannot start with 0"},
	{`1.`, "", 1, 3, "digit"},
	{`-`, "", 1, 2, "digit"},
	{"\"caf\xe9\"", "", 1, 5, "not UTF-8"},
	{"\"\xed\xa0\x80\"", "", 1, 2, "not UTF-8"},
	{"\"a\nb\"", "", 1, 3, "line break"},
	{`"C:\users"`, "", 1, 4, "backslash"},
	{`"\u+123"`, "", 1, 2, "backslash"},
	{`["abc`, "/0", 1, 2, "closing quote"},
}

func TestRefusalsNameThePlaceAndCause(t *testing.T) {
	for _, c := range refusals {
		v, err := jsonvalue.Parse([]byte(c.text))
		var got *jsonvalue.SyntaxError
		if !errors.As(err, &got) || !v.IsZero() {
			t.Errorf("%.40q: got %v, %v", c.text, v, err)
			continue
		}
		if got.Pointer != c.pointer || got.Line != c.line || got.Column != c.column || !strings.Contains(got.Message, c.says) {
			t.Errorf("%.40q: got %+v, want %q at %d:%d, %q", c.text, *got, c.says, c.line, c.column, c.pointer)
		}
	}
}

func TestLimitsAreInclusive(t *testing.T) {
	nested := func(n int) []byte { return []byte(strings.Repeat("[", n) + strings.Repeat("]", n)) }
	if v, err := jsonvalue.Parse(nested(512)); err != nil || v.Depth() != 512 {
		t.Errorf("512 levels: depth %d, %v", v.Depth(), err)
	}
	var refusal *jsonvalue.SyntaxError
	if _, err := jsonvalue.Parse(nested(1_000_000)); !errors.As(err, &refusal) || !refusal.TooDeep || refusal.Offset != 512 {
		t.Errorf("a million levels: %v", err)
	}
	if digits := "-" + strings.Repeat("9", 4300); jsonvalue.MustParse(digits).String() != digits {
		t.Error("4300 digits were not kept")
	}
}

func TestLocate(t *testing.T) {
	text := []byte("\n{\"é\": [1, {\"a/b\": true}],\r\n  \"z\": {}, \"e\": []}")
	for pointer, want := range map[string][2]int{
		"": {2, 1}, "/é": {2, 7}, "/é/1/a~1b": {2, 19}, "/z": {3, 8},
		"/z/missing": {3, 8}, "/é/5": {2, 7}, "/e/0": {3, 17}, "/é/0/x": {2, 8},
	} {
		if line, column := jsonvalue.Locate(text, pointer); [2]int{line, column} != want {
			t.Errorf("%q is at %d:%d, want %v", pointer, line, column, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range canonical {
		f.Add([]byte(text))
	}
	for _, c := range refusals {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		jsonvalue.Locate(data, "/a/0")
		v, err := jsonvalue.Parse(data)
		if err != nil {
			stricter := strings.Contains(err.Error(), "twice") || strings.Contains(err.Error(), "limit") ||
				strings.Contains(err.Error(), "too large") || !utf8.Valid(data)
			if json.Valid(data) && !stricter {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		if !json.Valid(data) {
			t.Fatal("accepted what encoding/json refuses")
		}
		again := jsonvalue.MustParse(v.String())
		if !again.Equal(v) || again.String() != v.String() {
			t.Fatalf("%s became %s", v, again)
		}
	})
}
