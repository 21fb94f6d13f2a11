package jsonvalue

import (
	"strconv"
	"strings"
)

// Pointer joins keys and indexes into a JSON Pointer (RFC 6901).
func Pointer(tokens ...string) string {
	var b strings.Builder
	for _, token := range tokens {
		b.WriteByte('/')
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(token, "~", "~0"), "/", "~1"))
	}
	return b.String()
}

// At returns the value that a JSON Pointer names. It is absent when there is
// none, or when the pointer is malformed.
func (v Value) At(pointer string) Value {
	tokens, ok := SplitPointer(pointer)
	if !ok {
		return Value{}
	}
	for _, token := range tokens {
		if v.Kind() != KindArray {
			v = v.Get(token)
			continue
		}
		i, err := strconv.Atoi(token)
		if err != nil || strconv.Itoa(i) != token {
			return Value{}
		}
		v = v.Index(i)
	}
	return v
}

// SplitPointer is the reverse of [Pointer]. It reports false for a malformed pointer.
func SplitPointer(pointer string) (tokens []string, ok bool) {
	if pointer == "" {
		return nil, true
	}
	escapes := strings.Count(pointer, "~0") + strings.Count(pointer, "~1")
	if pointer[0] != '/' || strings.Count(pointer, "~") != escapes {
		return nil, false
	}
	tokens = strings.Split(pointer[1:], "/")
	for i := 0; escapes > 0 && i < len(tokens); i++ {
		tokens[i] = strings.ReplaceAll(strings.ReplaceAll(tokens[i], "~1", "/"), "~0", "~")
	}
	return tokens, true
}
