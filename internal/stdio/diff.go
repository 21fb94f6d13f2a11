package stdio

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/openverify/openverify/jsonvalue"
)

const maxDifferences = 5

// ManifestDifference lists where a reported manifest departs from the expected
// one, with both values. It is "" when they are equal.
func ManifestDifference(expected, reported jsonvalue.Value) string {
	found := appendDifferences(nil, "", expected, reported)
	if len(found) > maxDifferences {
		found = append(found[:maxDifferences], fmt.Sprintf("and %d more", len(found)-maxDifferences))
	}
	return strings.Join(found, "; ")
}

func appendDifferences(found []string, pointer string, want, got jsonvalue.Value) []string {
	switch kind := want.Kind(); {
	case want.Equal(got):
	case kind == jsonvalue.KindObject && got.Kind() == kind:
		for key, member := range want.Members() {
			found = appendDifferences(found, pointer+jsonvalue.Pointer(key), member, got.Get(key))
		}
		for key, member := range got.Members() {
			if !want.Has(key) {
				found = appendDifferences(found, pointer+jsonvalue.Pointer(key), jsonvalue.Value{}, member)
			}
		}
	case kind == jsonvalue.KindArray && got.Kind() == kind:
		for i := range max(want.Len(), got.Len()) {
			found = appendDifferences(found, pointer+"/"+strconv.Itoa(i), want.Index(i), got.Index(i))
		}
	default:
		found = append(found, fmt.Sprintf("%s: expected %.100s, reported %.100s", pointer, want, got))
	}
	return found
}
