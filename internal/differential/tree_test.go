package differential

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/openverify/openverify/jsonvalue"
)

// rewrite applies change to each part of a value, innermost first, with its
// JSON Pointer. A part that change makes absent is removed.
func rewrite(v jsonvalue.Value, pointer string, change func(pointer string, part jsonvalue.Value) jsonvalue.Value) jsonvalue.Value {
	switch v.Kind() {
	case jsonvalue.KindArray:
		var items []jsonvalue.Value
		for i, item := range v.Items() {
			items = append(items, rewrite(item, pointer+"/"+strconv.Itoa(i), change))
		}
		v = jsonvalue.Array(slices.DeleteFunc(items, jsonvalue.Value.IsZero)...)
	case jsonvalue.KindObject:
		var members []jsonvalue.Member
		for key, member := range v.Members() {
			members = append(members, jsonvalue.Pair(key, rewrite(member, pointer+jsonvalue.Pointer(key), change)))
		}
		v = jsonvalue.Object(members...)
	}
	return change(pointer, v)
}

// differences lists where two values are written differently, so 1 is not 1.0.
func differences(pointer string, a, b jsonvalue.Value) (found []string) {
	switch {
	case a.Kind() == jsonvalue.KindObject && b.Kind() == jsonvalue.KindObject:
		for key, member := range a.Members() {
			found = append(found, differences(pointer+jsonvalue.Pointer(key), member, b.Get(key))...)
		}
		for key, member := range b.Members() {
			if !a.Has(key) {
				found = append(found, differences(pointer+jsonvalue.Pointer(key), a.Get(key), member)...)
			}
		}
	case a.Kind() == jsonvalue.KindArray && b.Kind() == jsonvalue.KindArray && a.Len() == b.Len():
		for i, item := range a.Items() {
			found = append(found, differences(pointer+"/"+strconv.Itoa(i), item, b.Index(i))...)
		}
	case a.String() != b.String():
		found = append(found, fmt.Sprintf("%s: %.300s | %.300s", pointer, a, b))
	}
	return found
}
