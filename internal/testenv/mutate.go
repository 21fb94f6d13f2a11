package testenv

import (
	"math/rand/v2"
	"slices"

	"github.com/openverify/openverify/jsonvalue"
)

// Mutate returns a document with one change at a random place: a part is
// removed, repeated, given an unknown key, or replaced by an odd value or by
// another part of the same document.
func Mutate(random *rand.Rand, document jsonvalue.Value) jsonvalue.Value {
	parts := appendParts(nil, document)
	target := random.IntN(len(parts))
	old := parts[target]
	var changed jsonvalue.Value
	switch choice := random.IntN(10); {
	case choice < 2 && target > 0: // stays absent, and so is removed
	case choice < 3 && old.Kind() == jsonvalue.KindObject:
		changed = old.With("unexpected", jsonvalue.Bool(true))
	case choice < 4 && !old.Index(0).IsZero():
		changed = jsonvalue.Array(append(items(old), old.Index(random.IntN(old.Len())))...)
	case choice < 7:
		changed = oddValues.Index(random.IntN(oddValues.Len()))
	default:
		alike := slices.DeleteFunc(parts, func(v jsonvalue.Value) bool { return v.Kind() != old.Kind() })
		changed = alike[random.IntN(len(alike))]
	}
	return replace(document, &target, changed)
}

var oddValues = jsonvalue.MustParse(`[null, true, false, 0, 1, -1, 0.5, 1.0, 2, 9007199254740993, "", "x", "1", "a.b.c", [], [null], {}, {"": 1}]`)

func items(array jsonvalue.Value) (items []jsonvalue.Value) {
	for _, item := range array.Items() {
		items = append(items, item)
	}
	return items
}

// appendParts lists a value and all inside it, in the order that replace counts them.
func appendParts(parts []jsonvalue.Value, v jsonvalue.Value) []jsonvalue.Value {
	parts = append(parts, v)
	for _, item := range v.Items() {
		parts = appendParts(parts, item)
	}
	for _, member := range v.Members() {
		parts = appendParts(parts, member)
	}
	return parts
}

func replace(v jsonvalue.Value, countdown *int, with jsonvalue.Value) jsonvalue.Value {
	switch *countdown--; {
	case *countdown == -1:
		return with
	case *countdown < -1:
	case v.Kind() == jsonvalue.KindArray:
		changed := items(v)
		for i := range changed {
			changed[i] = replace(changed[i], countdown, with)
		}
		return jsonvalue.Array(slices.DeleteFunc(changed, jsonvalue.Value.IsZero)...)
	case v.Kind() == jsonvalue.KindObject:
		var members []jsonvalue.Member
		for key, member := range v.Members() {
			members = append(members, jsonvalue.Pair(key, replace(member, countdown, with)))
		}
		return jsonvalue.Object(members...)
	}
	return v
}
