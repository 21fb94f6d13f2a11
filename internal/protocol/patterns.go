package protocol

import (
	"strings"
	"time"
)

// The strings that have a form of their own. They are matched by hand, since
// compiling the expressions would add to the start-up time of every command.

var namespace = &shape{form: formText, pattern: &pattern{
	expected:   `a namespace with a colon, such as "urn:example:notes"`,
	expression: ":",
	matches:    func(s string) bool { return strings.Contains(s, ":") },
}}

var dottedName = &shape{form: formText, pattern: &pattern{
	expected:   `a lower-case name of three or more dotted parts, such as "com.example.check"`,
	expression: `^(openverify|[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*)(\.[a-z][a-z0-9_]*)+$`,
	matches:    IsName,
}}

// IsName reports whether s can identify a capability or a provider.
func IsName(s string) bool {
	parts := 0
	for part := range strings.SplitSeq(s, ".") {
		if part == "" || part[0] < 'a' || strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return false
		}
		parts++
	}
	return parts >= 3 || parts == 2 && strings.HasPrefix(s, "openverify.")
}

const fingerprintPrefix = "local-sha256:"

var fingerprint = &shape{form: formText, pattern: &pattern{
	expected:   `"` + fingerprintPrefix + `" and 64 lower-case hex digits`,
	expression: "^" + fingerprintPrefix + "[0-9a-f]{64}$",
	matches: func(s string) bool {
		digits, ok := strings.CutPrefix(s, fingerprintPrefix)
		return ok && len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
	},
}}

var timestamp = &shape{form: formText, pattern: &pattern{
	expected: `a real time in UTC, such as "2026-01-31T09:30:00Z"`,
	expression: `^([0-9]{3}[1-9]|[0-9]{2}[1-9]0|[0-9][1-9]00|[1-9]000)-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])` +
		`[Tt]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?([Zz]|\+00:00)$`,
	matches: func(s string) bool {
		_, ok := ParseTime(s)
		return ok
	},
}}

// ParseTime reads a time as the wire writes it, to the microsecond.
func ParseTime(s string) (time.Time, bool) {
	local, ok := strings.CutSuffix(s, "+00:00")
	if !ok {
		local, ok = strings.CutSuffix(strings.Replace(s, "z", "Z", 1), "Z")
	}
	// The time package would let a one-digit hour and a decimal comma through.
	if !ok || len(local) < 19 || local[13] != ':' || strings.Contains(local, ",") {
		return time.Time{}, false
	}
	t, err := time.Parse(time.RFC3339, strings.Replace(local, "t", "T", 1)+"Z")
	return t.Truncate(time.Microsecond), err == nil && t.Year() > 0
}
