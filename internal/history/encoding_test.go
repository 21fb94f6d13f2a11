package history

import (
	"bytes"
	"slices"
	"testing"
)

func FuzzKeys(f *testing.F) {
	for _, text := range awkward {
		f.Add(text, uint(len(text)/2))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		key := idKey(text)
		equal(t, idOf(key, idRest(text)), text)
		equal(t, decodeSubject(encodeSubject(text)), text)
		prefix := text[:cut%uint(len(text)+1)]
		if !slices.ContainsFunc(keyRanges(prefix), func(r [2][]byte) bool { return bytes.Compare(r[0], key) <= 0 && bytes.Compare(key, r[1]) <= 0 }) {
			t.Fatalf("the prefix %q does not find %q", prefix, text)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(encodeBatch(&progress{Batch{ID: "b", StartedAt: epoch, Summary: []byte("{}")}, 2}))
	f.Add(encodeRows("b", rowsFor(1, pass("a"), pass("b"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		idOf(data, nil)
		decodeSubject(data)
		if b, err := decodeBatch(data); err == nil {
			equal(t, must(decodeBatch(encodeBatch(&b))), b)
		}
		if id, rows, err := decodeRows(data); err == nil {
			sameID, same, err := decodeRows(encodeRows(id, rows))
			equal(t, []any{sameID, same, err}, []any{id, rows, nil})
		}
	})
}
