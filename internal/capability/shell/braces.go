package shell

import (
	"slices"
	"strings"
)

// maxBraces bounds both the words that braces make of one, and its braces.
const maxBraces = 256

// expandBraces returns the patterns that bash makes of one. A range of numbers,
// and braces that bash pairs by rules of its own, become a glob. It reports false
// if there are too many, or if they could put together a new expansion, as
// {$,}{x@P} does.
func expandBraces(pattern string) (expanded []string, ok bool) {
	pending := []string{pattern}
	for steps := 0; len(pending) > 0; steps++ {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		open, end, choices := firstBraces(next)
		if open < 0 {
			expanded = append(expanded, next)
			continue
		}
		if choices == nil || indexBare(next, "$") >= 0 || steps+len(pending)+len(choices) > maxBraces || steps*len(next) > maxWork/16 {
			return nil, false
		}
		for _, choice := range slices.Backward(choices) {
			pending = append(pending, next[:open]+choice+next[end+1:])
		}
	}
	return expanded, true
}

// firstBraces returns the offsets of the first braces that expand, or -1, and what
// takes their place, which is nil if that is not safe to say.
func firstBraces(pattern string) (open, end int, choices []string) {
	open, last := indexBare(pattern, "{"), strings.LastIndexByte(pattern, '}')
	if open < 0 || last < open || indexBare(pattern[open:last], ",") < 0 && !strings.Contains(pattern[open:last], "..") {
		return -1, 0, nil
	}
	for depth, from, at := 0, open+1, open; ; at++ {
		step := indexBare(pattern[at:], "{,}")
		if step < 0 {
			break
		}
		at += step
		if pattern[at] == '{' {
			depth++
			continue
		}
		if depth == 1 {
			choices, from = append(choices, pattern[from:at]), at+1
		}
		if pattern[at] == '}' {
			if depth--; depth > 0 {
				continue
			}
			if len(choices) > 1 {
				return open, at, choices
			}
			if isRange(pattern[open : at+1]) {
				return open, at, []string{"*"}
			}
			if letters := letterRange(choices[0]); letters != nil {
				return open, at, letters
			}
			break
		}
	}
	// These may also make an empty word, which vanishes. A range from "Z" to "a"
	// has a backquote in it.
	if odd := pattern[open:last]; strings.Contains(odd, "..") && !strings.HasSuffix(pattern[:open], "@") || strings.Count(odd, "..") > 1 {
		return open, last, nil
	}
	return open, last, []string{"*"}
}

// isRange reports whether a pattern is like {1..10} or {10..0..-2}.
func isRange(pattern string) bool {
	inner, opened := strings.CutPrefix(pattern, "{")
	inner, closed := strings.CutSuffix(inner, "}")
	bounds := strings.SplitN(inner, "..", 3)
	return opened && closed && len(bounds) > 1 && !slices.ContainsFunc(bounds, func(bound string) bool {
		return !isDigits(strings.TrimPrefix(bound, "-"))
	})
}

// letterRange returns the letters of a rising range like a..e, or nil.
func letterRange(text string) (letters []string) {
	if len(text) != 4 || text[1:3] != ".." {
		return nil
	}
	if from, to := text[0], text[3]; 'a' <= from && to <= 'z' || 'A' <= from && to <= 'Z' {
		for c := from; c <= to; c++ {
			letters = append(letters, string(c))
		}
	}
	return letters
}

// indexBare returns the offset of the first of the characters that has no
// backslash before it, or -1.
func indexBare(text, chars string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if strings.IndexByte(chars, text[i]) >= 0 {
			return i
		}
	}
	return -1
}
