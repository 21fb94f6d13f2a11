// Package jsonvalue holds JSON exactly as a verification record needs it.
//
// A [Value] is immutable, so any number of goroutines may share one. It keeps
// apart what encoding/json merges: absent, null and empty differ, big
// integers keep their digits, and 1 stays distinct from 1.0 when written
// (the two still compare equal). [Parse] is strict, and [Value.AppendJSON]
// writes one canonical form.
package jsonvalue

import (
	"iter"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds. KindAbsent is that of the zero Value.
const (
	KindAbsent Kind = iota
	KindNull
	KindBool
	KindNumber
	KindString
	KindArray
	KindObject
)

// String returns the kind's name in JSON Schema, or "absent".
func (k Kind) String() string {
	return [...]string{"absent", "null", "boolean", "number", "string", "array", "object"}[k]
}

// Value is a JSON value. The zero Value is absent: it stands for a member that
// is not there, which is different from null.
//
// Accessors never panic. Asked for the wrong kind, they return the zero value
// of their result. Compare Values with [Value.Equal]; == does not compile.
type Value struct {
	_ [0]func()
	v any // nil, null, bool, int64, bigInt, float64, string, *array or *object
}

type (
	null   struct{}
	bigInt string // decimal digits of an integer outside int64

	array struct {
		items []Value
		depth int32
	}
)

// Null returns the JSON null.
func Null() Value { return Value{v: null{}} }

// Bool returns true or false.
func Bool(b bool) Value { return Value{v: b} }

// Int returns a number that is written without a fraction.
func Int(n int64) Value { return Value{v: n} }

// BigInt returns an integer of up to 4,300 digits. It panics on a longer one,
// which [Parse] could not read back; [Of] returns an error for it instead.
func BigInt(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	digits := n.String()
	if len(strings.TrimPrefix(digits, "-")) > maxDigits {
		panic("jsonvalue: an integer has more than " + strconv.Itoa(maxDigits) + " digits")
	}
	return Value{v: bigInt(digits)}
}

// Float returns a number that is written with a fraction or an exponent.
// It panics on NaN and the infinities, which JSON lacks; [Of] returns an error
// for them instead.
func Float(f float64) Value {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		panic("jsonvalue: JSON has no number " + strconv.FormatFloat(f, 'g', -1, 64))
	}
	return Value{v: f}
}

// String returns a string. Bytes that are not UTF-8 become U+FFFD; [Of]
// returns an error for them instead.
func String(s string) Value { return Value{v: repairText(s)} }

// Array returns an array of the items. An absent item becomes null.
func Array(items ...Value) Value {
	own := slices.Clone(items)
	for i, item := range own {
		if item.IsZero() {
			own[i] = Null()
		}
	}
	return newArray(own)
}

// Strings returns an array of strings.
func Strings(items ...string) Value {
	own := make([]Value, len(items))
	for i, s := range items {
		own[i] = String(s)
	}
	return newArray(own)
}

var emptyArray = &array{depth: 1}

// newArray takes ownership of items.
func newArray(items []Value) Value {
	if len(items) == 0 {
		return Value{v: emptyArray}
	}
	depth := 0
	for _, item := range items {
		depth = max(depth, item.Depth())
	}
	return Value{v: &array{items: items, depth: int32(depth + 1)}}
}

// Kind returns the JSON type of v.
func (v Value) Kind() Kind {
	switch v.v.(type) {
	case nil:
		return KindAbsent
	case string:
		return KindString
	case *object:
		return KindObject
	case *array:
		return KindArray
	case bool:
		return KindBool
	case null:
		return KindNull
	}
	return KindNumber
}

// IsZero reports whether v is absent.
func (v Value) IsZero() bool { return v.v == nil }

// Bool reports whether v is true.
func (v Value) Bool() bool {
	b, _ := v.v.(bool)
	return b
}

// Text returns the content of a string. A lone surrogate, which JSON can
// write as an escape but UTF-8 cannot hold, is kept as its three WTF-8 bytes.
func (v Value) Text() string {
	s, _ := v.v.(string)
	return s
}

// Int returns a whole number that fits an int64. 1.0 is whole.
func (v Value) Int() (n int64, ok bool) {
	switch x := v.v.(type) {
	case int64:
		return x, true
	case float64:
		if x == math.Trunc(x) && x >= -(1<<63) && x < 1<<63 {
			return int64(x), true
		}
	}
	return 0, false
}

// Float returns the float64 nearest to a number. It reports false for other
// kinds and for an integer too large for a float64.
func (v Value) Float() (f float64, ok bool) {
	switch x := v.v.(type) {
	case float64:
		return x, true
	case int64:
		return float64(x), true
	case bigInt:
		if f, err := strconv.ParseFloat(string(x), 64); err == nil {
			return f, true
		}
	}
	return 0, false
}

// Rat returns the exact value of a number, or nil for other kinds.
func (v Value) Rat() *big.Rat {
	switch x := v.v.(type) {
	case int64:
		return new(big.Rat).SetInt64(x)
	case float64:
		return new(big.Rat).SetFloat64(x)
	case bigInt:
		r, _ := new(big.Rat).SetString(string(x))
		return r
	}
	return nil
}

// IsFloat reports whether v is a number written with a fraction or an exponent.
func (v Value) IsFloat() bool {
	_, ok := v.v.(float64)
	return ok
}

// Len returns the number of items in an array or members in an object.
func (v Value) Len() int {
	switch x := v.v.(type) {
	case *array:
		return len(x.items)
	case *object:
		return len(x.members)
	}
	return 0
}

// Depth returns how many levels v has. A scalar or an empty container has one.
func (v Value) Depth() int {
	switch x := v.v.(type) {
	case *array:
		return int(x.depth)
	case *object:
		return int(x.depth)
	}
	return 1
}

// Index returns item i of an array, or the absent Value.
func (v Value) Index(i int) Value {
	if a, ok := v.v.(*array); ok && i >= 0 && i < len(a.items) {
		return a.items[i]
	}
	return Value{}
}

// Items yields the items of an array with their indexes.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		a, ok := v.v.(*array)
		if !ok {
			return
		}
		for i, item := range a.items {
			if !yield(i, item) {
				return
			}
		}
	}
}

// Equal reports whether two values are the same JSON. Numbers are compared by
// exact value, so 1 equals 1.0; member order is ignored; true is not 1, and
// absent is not null.
func (v Value) Equal(w Value) bool {
	switch a := v.v.(type) {
	case *object:
		b, ok := w.v.(*object)
		return ok && (a == b || slices.EqualFunc(a.members, b.members, func(x, y Member) bool {
			return x.Key == y.Key && x.Value.Equal(y.Value)
		}))
	case *array:
		b, ok := w.v.(*array)
		return ok && (a == b || slices.EqualFunc(a.items, b.items, Value.Equal))
	}
	if v.v == w.v {
		return true
	}
	mixed := v.Kind() == KindNumber && w.Kind() == KindNumber && v.IsFloat() != w.IsFloat()
	return mixed && v.Rat().Cmp(w.Rat()) == 0
}
