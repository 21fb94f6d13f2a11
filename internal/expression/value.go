package expression

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/openverify/openverify/internal/valuepath"
	"github.com/openverify/openverify/jsonvalue"
)

// place is a JSON value that knows where it is among the variables.
type place struct {
	value  jsonvalue.Value
	parent *place
	key    string
	index  int // in place of the key, when the parent is an array
}

// adapt returns a JSON value as CEL sees it. Nothing is copied: the parts of an
// array or an object are adapted when they are read.
func adapt(p place) ref.Val {
	switch p.value.Kind() {
	case jsonvalue.KindBool:
		return types.Bool(p.value.Bool())
	case jsonvalue.KindString:
		return types.String(p.value.Text())
	case jsonvalue.KindNumber:
		return numberOfJSON(p.value)
	case jsonvalue.KindArray:
		return &jsonList{p}
	case jsonvalue.KindObject:
		return &jsonMap{p}
	}
	return types.NullValue
}

// placeOf returns the place of a list or a map from the data, or nil.
func placeOf(v ref.Val) *place {
	switch v := v.(type) {
	case *jsonList:
		return &v.place
	case *jsonMap:
		return &v.place
	}
	return nil
}

func (p *place) String() string {
	var keys []string
	for ; p != nil; p = p.parent {
		if p.key == "" && p.parent != nil && p.parent.value.Kind() == jsonvalue.KindArray {
			keys = append(keys, strconv.Itoa(p.index))
		} else {
			keys = append(keys, p.key)
		}
	}
	slices.Reverse(keys)
	return valuepath.Format(jsonvalue.Pointer(keys...))
}

func (p *place) Value() any        { return p.value }
func (p *place) Size() ref.Val     { return types.Int(p.value.Len()) }
func (p *place) IsZeroValue() bool { return p.value.Len() == 0 }

// jsonList is an array as a [traits.Lister]. What has to read all of it anyway
// is left to a list of cel-go's.
type jsonList struct{ place }

func (l *jsonList) Type() ref.Type { return types.ListType }

func (l *jsonList) Get(index ref.Val) ref.Val {
	if i, ok := index.(types.Int); ok && i >= 0 && i < types.Int(l.value.Len()) {
		return adapt(place{value: l.value.Index(int(i)), parent: &l.place, index: int(i)})
	}
	return types.NewErr("there is no item %v", index)
}

func (l *jsonList) whole() traits.Lister { return listOf(slices.Collect(each(l))) }

func (l *jsonList) Add(other ref.Val) ref.Val        { return l.whole().Add(other) }
func (l *jsonList) Contains(item ref.Val) ref.Val    { return l.whole().Contains(item) }
func (l *jsonList) Equal(other ref.Val) ref.Val      { return l.whole().Equal(other) }
func (l *jsonList) Iterator() traits.Iterator        { return l.whole().Iterator() }
func (l *jsonList) ConvertToType(t ref.Type) ref.Val { return convert(l, t) }

func (l *jsonList) ConvertToNative(t reflect.Type) (any, error) { return l.whole().ConvertToNative(t) }

// jsonMap is an object as a [traits.Mapper].
type jsonMap struct{ place }

func (m *jsonMap) Type() ref.Type { return types.MapType }

func (m *jsonMap) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if value := m.value.Get(string(name)); ok && !value.IsZero() {
		return adapt(place{value: value, parent: &m.place, key: string(name)}), true
	}
	return nil, false
}

func (m *jsonMap) Get(key ref.Val) ref.Val {
	if v, found := m.Find(key); found {
		return v
	}
	return types.NewErr("there is no field %v", key)
}

func (m *jsonMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m *jsonMap) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, keysOf(m.value)).Iterator()
}

func (m *jsonMap) whole() traits.Mapper {
	members := map[ref.Val]ref.Val{}
	for key := range each(m) {
		members[key] = m.Get(key)
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, members)
}

func (m *jsonMap) Equal(other ref.Val) ref.Val      { return m.whole().Equal(other) }
func (m *jsonMap) ConvertToType(t ref.Type) ref.Val { return convert(m, t) }

func (m *jsonMap) ConvertToNative(t reflect.Type) (any, error) { return m.whole().ConvertToNative(t) }

// convert is the ConvertToType of a value that converts to nothing else.
func convert(v ref.Val, to ref.Type) ref.Val {
	switch to {
	case v.Type():
		return v
	case types.TypeType:
		return v.Type().(*types.Type)
	}
	return types.WrapErr(fmt.Errorf("%s cannot be converted to %s", shapeOfValue(v), to.TypeName()))
}

func keysOf(object jsonvalue.Value) []string {
	keys := make([]string, 0, object.Len())
	for key := range object.Members() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func listOf(items []ref.Val) traits.Lister {
	return types.NewRefValList(types.DefaultTypeAdapter, items)
}

// each yields the items of a list, or the keys of a map in no fixed order.
func each(v traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		if list, ok := v.(traits.Lister); ok {
			for i := range types.Int(sizeOf(list)) {
				if !yield(list.Get(i)) {
					return
				}
			}
			return
		}
		for keys := v.Iterator(); keys.HasNext() == types.True && yield(keys.Next()); {
		}
	}
}

// sizeOf returns the size of a list or a map, and 0 for anything else.
func sizeOf(v ref.Val) int {
	if p := placeOf(v); p != nil {
		return p.value.Len()
	}
	switch v.(type) {
	case traits.Lister, traits.Mapper:
		return int(v.(traits.Sizer).Size().(types.Int))
	}
	return 0
}

// lengthOf returns how many bytes a string has, and 0 for anything else.
func lengthOf(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	}
	return 0
}

func isKey(v ref.Val) bool {
	switch v.(type) {
	case types.String, types.Int, types.Bool:
		return true
	}
	return false
}

func failed(v ref.Val) bool {
	_, is := v.(*types.Err)
	return is
}
