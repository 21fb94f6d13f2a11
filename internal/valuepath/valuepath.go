// Package valuepath converts between the paths that people write, such as
// order.items[0].name, and JSON Pointers whose first key names a variable.
package valuepath

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/openverify/openverify/jsonvalue"
)

// Parse returns the keys of a path: names joined by dots, with [0] for an item
// and ["odd key"] for any other key. A JSON Pointer is taken too.
func Parse(path string) (keys []string, err error) {
	if strings.HasPrefix(path, "/") {
		if keys, ok := jsonvalue.SplitPointer(path); ok {
			return keys, nil
		}
		return nil, errors.New("in a JSON Pointer, ~ must be followed by 0 or 1")
	}
	for rest := path; rest != "" || keys == nil; {
		var key string
		switch {
		case strings.HasPrefix(rest, "["):
			key, rest, err = bracketed(rest[1:])
		case keys == nil:
			key, rest, err = name(rest)
		case rest[0] == '.':
			key, rest, err = name(rest[1:])
		default:
			err = fmt.Errorf("expected a dot or a bracket before %q", rest)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func name(text string) (key, rest string, err error) {
	end := strings.IndexAny(text, ".[]")
	if end < 0 {
		end = len(text)
	}
	switch key = text[:end]; key {
	case "":
		return "", "", errors.New("a name is missing")
	case "*":
		return "", "", errEveryItem
	}
	return key, text[end:], nil
}

var errEveryItem = errors.New("a path leads to one value; use for_each to check every item")

func bracketed(text string) (key, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		decoder := json.NewDecoder(strings.NewReader(text))
		if err := decoder.Decode(&key); err == nil && strings.HasPrefix(text[decoder.InputOffset():], "]") {
			return key, text[decoder.InputOffset()+1:], nil
		}
	}
	key, rest, closed := strings.Cut(text, "]")
	switch {
	case closed && isIndex(key):
		return key, rest, nil
	case closed && (key == "" || key == "*"):
		return "", "", errEveryItem
	}
	return "", "", errors.New(`expected an index from 0, or a key in double quotes, between [ and ]`)
}

func isIndex(key string) bool {
	n, err := strconv.Atoi(key)
	return err == nil && n >= 0 && strconv.Itoa(n) == key
}

// Format returns a pointer as a path that [Parse] reads back.
func Format(pointer string) string {
	keys, _ := jsonvalue.SplitPointer(pointer)
	var b strings.Builder
	for i, key := range keys {
		odd := key == "" || strings.ContainsFunc(key, func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		switch {
		case isIndex(key):
			b.WriteString("[" + key + "]")
		case odd:
			b.WriteString("[" + jsonvalue.String(key).String() + "]")
		case i > 0:
			b.WriteString("." + key)
		default:
			b.WriteString(key)
		}
	}
	return b.String()
}
