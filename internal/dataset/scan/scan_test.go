package scan

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/testenv"
)

func plain(data string) *Text {
	return &Text{r: iotest.HalfReader(strings.NewReader(data)), limit: 1 << 20, line: 1}
}

func TestEncodings(t *testing.T) {
	const guessed = " (guessed)"
	for _, c := range []struct{ data, encoding, want string }{
		{"", "", ""},
		{"\uFEFFé", "windows-1252", "é"},
		{"é 😀 \xFF", "", "é 😀 \xFF"},
		{"\xFF\xFEa\x00\x3D\xD8\x00\xDE\xFD\xFF", "", "a😀\uFFFD"},
		{"\x00a\x00\xE9", "", "aé"},
		{"a\x00\x3D\xD8b\x00c", "", "a\xFFb\xFF"},
		{"caf\xE9 \x84Gru\xDF\x93 \xAB\xA0\xE9t\xE9\xA0\xBB\x85", "", "café „Gruß“ «\u00A0été\u00A0»…" + guessed},
		{"\xE9", "Latin-1", "é"},
		{"\xEF\xF0\xE8\xE2", "cp1251", "прив"},
		{"\x95\x5C\x95", "shift_jis", "表\xFF\xBF\xBD"},
		{"a\n\xEF\xF0\xE8\xE2", "", "line 2: " + errForeign.Error()},
		{"\x81", "", "line 1: " + errForeign.Error()},
		{"\xE9\n" + strings.Repeat("a", 9000) + "\né", "", "line 3: " + errMixed.Error() + guessed},
		{"\x7FELF\x02\x00", "", ErrBinary.Error()},
		{"PAR1\x15\x04", "", "it is a Parquet file; save it as CSV or JSON Lines"},
		{"PAR1,PAR2", "", "PAR1,PAR2"},
	} {
		for _, r := range []io.Reader{strings.NewReader(c.data), iotest.OneByteReader(strings.NewReader(c.data))} {
			var got []byte
			var note string
			text, err := Open(r, c.encoding, func(string) { note += guessed })
			if err == nil {
				got, err = text.All()
			}
			if err != nil {
				got = []byte(err.Error())
			}
			if string(got)+note != c.want {
				t.Errorf("%.40q: got %.200q, want %q", c.data, string(got)+note, c.want)
			}
		}
	}
	if CheckEncoding("klingon") == nil {
		t.Error("an unknown encoding was accepted")
	}
}

func TestRecords(t *testing.T) {
	text := plain("a,\"b\r\n\"\"c\" \r\n\r5\" disk,\n\"x\"y,z\n\xFF\nlast")
	for _, want := range []string{
		`1 ["a" "b\r\n\"c"] <nil>`, `3 [""] <nil>`, `4 ["5\" disk" ""] <nil>`, "5 [] " + errAfterQuote.Error(),
		`6 ["\xff"] ` + ErrEncoding.Error(), `7 ["last"] <nil>`,
	} {
		r, err := text.Record(Dialect{Delimiter: ','})
		if got := fmt.Sprintf("%d %q %v", r.Line, r.Cells, r.Err); got != want || err != nil {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
	if _, err := text.Record(Dialect{}); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end", err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	text := plain(strings.Repeat("a,b\n", 100_000) + `"` + strings.Repeat("c\n", 1<<20))
	var err error
	for range 100_000 {
		_, err = text.Record(Dialect{Delimiter: ','})
	}
	if err != nil || cap(text.buffer) > 64<<10 {
		t.Errorf("short rows took %d bytes, and gave %v", cap(text.buffer), err)
	}
	if _, err = text.Record(Dialect{Delimiter: ','}); !errors.Is(err, errTooLarge) || !strings.HasPrefix(err.Error(), "line 100001: ") {
		t.Errorf("got %v for an endless row", err)
	}
}

func TestWrittenRecordsComeBack(t *testing.T) {
	cell := rapid.StringOf(rapid.RuneFrom([]rune("a é\",;\t\r\n")))
	testenv.Property(t, 500, func(t *rapid.T) {
		records := rapid.SliceOf(rapid.SliceOfN(cell, 1, 4)).Draw(t, "records")
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter")
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		text := plain(b.String())
		for _, want := range records {
			if got, err := text.Record(Dialect{Delimiter: byte(w.Comma)}); err != nil || got.Err != nil || !slices.Equal(got.Cells, want) {
				t.Fatalf("got %+v and %v, want %q", got, err, want)
			}
		}
	})
}

// FuzzRecords holds that each byte is in a record, or ends a line.
func FuzzRecords(f *testing.F) {
	f.Add("a,\"b\"\"\r\n\" ,c\r\"d\ne", byte(','), false)
	f.Add("\"a\" b\t \"c\"\n", byte('\t'), true)
	f.Fuzz(func(t *testing.T, data string, delimiter byte, padded bool) {
		for text := plain(data); ; {
			record, err := text.Record(Dialect{Delimiter: delimiter, Padded: padded})
			if errors.Is(err, io.EOF) && data == "" {
				return
			}
			rest, ok := strings.CutPrefix(data, record.Text)
			if data = strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n"); err != nil || !ok || data == rest && rest != "" {
				t.Fatalf("got %+v and %v before %q", record, err, rest)
			}
		}
	})
}

// FuzzArray holds that the items are those that encoding/json finds.
func FuzzArray(f *testing.F) {
	f.Add(`1, "a\\\"]" ,{"b":[{}]},null]`)
	f.Add(`1,{"a":`)
	f.Fuzz(func(t *testing.T, rest string) {
		var got, want []json.RawMessage
		values, valid := plain("["+rest).Values(Array), true
		item, _, err := values.Next()
		for ; err == nil; item, _, err = values.Next() {
			got, valid = append(got, slices.Clone(item)), valid && json.Valid(item)
		}
		whole := valid && errors.Is(err, io.EOF)
		if json.Unmarshal([]byte("["+rest), &want) == nil {
			if !whole || fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		} else if bare := strings.Join(strings.Fields(rest), ""); whole && !strings.HasSuffix(bare, ",]") && !strings.Contains(rest, "\uFEFF") {
			t.Errorf("got %q from a broken array", got)
		}
	})
}
