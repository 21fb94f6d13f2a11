package app

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/textfile"
)

func TestMoments(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"7d":                        "2026-03-03T10:00:00Z",
		"90m":                       "2026-03-10T08:30:00Z",
		"2026-01-31":                "2026-01-30T22:00:00Z",
		"2026-01-31 14:00:05":       "2026-01-31T12:00:05Z",
		"2026-01-31T14:00":          "2026-01-31T12:00:00Z",
		"2026-01-31t14:00:00.5z":    "2026-01-31T14:00:00.5Z",
		"2026-01-31T14:00:00-05:00": "2026-01-31T19:00:00Z",
	} {
		if got, err := ParseMoment(text, now); err != nil || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "7", "0d", "-7d", "2026-02-30", "31/01/2026", "0001-01-01T00:00:00Z"} {
		if got, err := ParseMoment(text, now); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func split(t *testing.T, text string) (documents []string) {
	for doc, err := range documentsIn(recordLines(textfile.Stdin, strings.NewReader(text))) {
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, fmt.Sprintf("%d:%s", doc.line, doc.text))
	}
	return documents
}

func TestDocumentsInAFile(t *testing.T) {
	for text, want := range map[string][]string{
		"{\"a\":1}\r\n\n {\"b\":2} ":               {`1:{"a":1}`, `3: {"b":2} `},
		"{\n \"a\": \"}\\\"\"\n}\n{\n\n}\n":        {"1:{\n \"a\": \"}\\\"\"\n}", "4:{\n\n}"},
		"{\"a\": 1,\n \"b\": 2}\nx":                {"1:{\"a\": 1,\n \"b\": 2}", "3:x"},
		"{\"cut\":[\n{\"a\":1}\n{\"cut\nx\n{\n[\n": {`1:{"cut":[`, `2:{"a":1}`, `3:{"cut`, "4:x", "5:{\n["},
		"\uFEFF{}\n\uFEFF{}\n":                     {"1:{}", "2:{}"},
	} {
		if got := split(t, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

// Whatever comes first, the record on the next line is found. A value that is
// laid out stays whole.
func FuzzDocuments(f *testing.F) {
	f.Add(`{"a":[{"b":"}\\"}]}`)
	f.Add("{\n\"a\":[")
	f.Fuzz(func(t *testing.T, text string) {
		if got := split(t, " "+text+"\n"+`{"z":1}`); !strings.HasSuffix(got[len(got)-1], `:{"z":1}`) {
			t.Fatalf("got %q", got)
		}
		var laidOut bytes.Buffer
		if json.Indent(&laidOut, []byte(text), "", " ") == nil && len(split(t, laidOut.String())) != 1 {
			t.Fatalf("got %q", split(t, laidOut.String()))
		}
	})
}
