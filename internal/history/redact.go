package history

import (
	"net/url"
	"strings"
)

const hidden = "xxxxx"

// Redact returns a location with its passwords hidden. It does not rely on the
// location being well formed, and when in doubt it hides too much.
func Redact(location string) string {
	if !resemblesAddress(location) {
		return location
	}
	secret := make([]bool, len(location))
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			secret[i] = true
		}
	}
	hide(userPassword(location))
	for i := range len(location) {
		if location[i] == '=' && namesPassword(location[:i]) {
			hide(i+1, i+1+valueLength(location[i+1:]))
		}
	}

	var shown strings.Builder
	for i := range len(location) {
		if !secret[i] {
			shown.WriteByte(location[i])
		} else if i == 0 || !secret[i-1] {
			shown.WriteString(hidden)
		}
	}
	return shown.String()
}

// resemblesAddress reports whether a location was meant for a server, even if it
// is mistyped. Taken for a path, it would put a password in the name of a file.
func resemblesAddress(location string) bool {
	lower := strings.ToLower(location)
	for _, prefix := range []string{"postgres:", "postgresql:", "postgres//", "postgresql//"} {
		if strings.HasPrefix(lower, prefix) {
			return true
		}
	}
	squeezed := strings.ReplaceAll(lower, " ", "")
	return strings.Contains(lower, "://") || strings.Contains(squeezed, "password=") ||
		strings.HasPrefix(squeezed, "host=") || strings.HasPrefix(squeezed, "dbname=")
}

// userPassword returns the span of the password in "scheme://user:password@host".
// It ends at the last @, since people forget to escape what is in it.
func userPassword(location string) (start, end int) {
	end = strings.LastIndexByte(location, '@')
	if end < 0 {
		return 0, 0
	}
	user := 0
	if scheme, _, ok := strings.Cut(location[:end], "://"); ok && !strings.Contains(scheme, ":") {
		user = len(scheme + "://")
	}
	colon := strings.IndexByte(location[user:end], ':')
	if colon < 0 {
		return 0, 0
	}
	return user + colon + 1, end
}

// namesPassword reports whether text ends in the name of a secret parameter.
func namesPassword(text string) bool {
	text = strings.TrimRight(text, " ")
	name := text[strings.LastIndexAny(text, "?&; /")+1:]
	if unescaped, err := url.QueryUnescape(name); err == nil {
		name = unescaped
	}
	name = strings.ToLower(name)
	return strings.Contains(name, "pass") || strings.Contains(name, "pwd") || strings.Contains(name, "secret") || strings.Contains(name, "token")
}

// valueLength returns how much of text is one parameter's value: all of it up to
// an & that a plain name and = follow.
func valueLength(text string) int {
	for i := range len(text) {
		if text[i] != '&' {
			continue
		}
		rest := strings.TrimLeft(text[i+1:], "abcdefghijklmnopqrstuvwxyz_")
		if len(rest) < len(text[i+1:]) && strings.HasPrefix(rest, "=") {
			return i
		}
	}
	return len(text)
}
