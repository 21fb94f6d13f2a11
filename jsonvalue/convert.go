package jsonvalue

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Of converts a Go value by the rules of encoding/json. Outside a struct it is
// more careful: a whole float64 stays a float, a string must be UTF-8, and a
// []byte is refused, since a text check would pass its base64. A Value is
// returned as it is. To convert JSON text, use [Parse].
func Of(x any) (Value, error) { return convert(x, 0) }

func convert(x any, depth int) (Value, error) {
	if depth > maxDepth {
		return Value{}, fmt.Errorf("nesting is deeper than the limit of %d levels", maxDepth)
	}
	switch x := x.(type) {
	case Value:
		return x, nil
	case nil:
		return Null(), nil
	case bool:
		return Bool(x), nil
	case int:
		return Int(int64(x)), nil
	case float64:
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return Value{}, fmt.Errorf("JSON has no number %v", x)
		}
		return Float(x), nil
	case string:
		if repairText(x) != x {
			return Value{}, errors.New("a string is not valid UTF-8")
		}
		return Value{v: x}, nil
	case []byte:
		return Value{}, errors.New("a []byte is ambiguous; give a string for a text, or parse it if it is JSON")
	case []any:
		return convertSlice(x, depth)
	case []string:
		return convertSlice(x, depth)
	case map[string]any:
		return convertMap(x, depth)
	case map[string]string:
		return convertMap(x, depth)
	case map[string]Value:
		return convertMap(x, depth)
	}
	data, err := json.Marshal(x)
	if err != nil {
		return Value{}, err
	}
	return Parse(data)
}

func convertSlice[T any](slice []T, depth int) (Value, error) {
	if slice == nil {
		return Null(), nil
	}
	items := make([]Value, len(slice))
	for i, x := range slice {
		item, err := convert(x, depth+1)
		if err != nil {
			return Value{}, err
		}
		items[i] = item
	}
	return Array(items...), nil
}

func convertMap[T any](m map[string]T, depth int) (Value, error) {
	if m == nil {
		return Null(), nil
	}
	members := make([]Member, 0, len(m))
	for key, x := range m {
		value, err := convert(x, depth+1)
		if err != nil {
			return Value{}, err
		}
		if repairText(key) != key {
			return Value{}, errors.New("a key is not valid UTF-8")
		}
		members = append(members, Member{key, value})
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
	return Object(members...), nil
}

// Decode stores v in the Go value that target points to, by the rules of
// encoding/json. A number stored in an interface is a json.Number, so that no
// digit is lost.
func (v Value) Decode(target any) error {
	data, err := v.MarshalJSON()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(target)
}

// MustParse is [Parse] for a literal in a program. It panics on an error.
func MustParse(text string) Value {
	v, err := Parse([]byte(text))
	if err != nil {
		panic("jsonvalue: " + err.Error())
	}
	return v
}
