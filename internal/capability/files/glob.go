package files

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// A step is one component of a glob.
type step struct {
	text     string
	wildcard *regexp.Regexp // nil for a plain name and for "**"
}

// parseGlob reads a pattern as Python's pathlib does.
func parseGlob(pattern string) (steps []step, err error) {
	slashed := filepath.ToSlash(pattern)
	for text := range strings.SplitSeq(slashed, "/") {
		s := step{text: text}
		if text != "**" && strings.ContainsAny(text, "*?[") {
			if s.wildcard, err = regexp.Compile(translate(text)); err != nil {
				return nil, fmt.Errorf("glob %q: %w", pattern, err)
			}
		}
		if text != "" && text != "." {
			steps = append(steps, s)
		}
	}
	switch {
	case len(steps) == 0, slashed[0] == '/', filepath.IsAbs(pattern):
		return nil, fmt.Errorf("glob %q: want a pattern relative to the directory, such as **/*.md", pattern)
	case strings.HasSuffix(slashed, "/"):
		return nil, fmt.Errorf("glob %q can match only folders: add * or **/*", pattern)
	case steps[len(steps)-1].text == "**":
		return parseGlob(pattern + "/*")
	}
	return steps, nil
}

// translate turns one component into a regular expression. A backslash is an
// ordinary character, and so is a "[" that is never closed.
func translate(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch end := classEnd(text, i); {
		case text[i] == '*':
			out.WriteString(".*")
		case text[i] == '?':
			out.WriteString(".")
		case end > 0:
			members, negated := strings.CutPrefix(text[i+1:end], "!")
			out.WriteString("[")
			if negated {
				out.WriteString("^")
			}
			out.WriteString(regexp.QuoteMeta(members) + "]")
			i = end
		default:
			out.WriteString(regexp.QuoteMeta(text[i : i+1]))
		}
	}
	return "(?s)^" + out.String() + "$"
}

// classEnd returns the index of the "]" that closes a class which opens at i, or 0.
func classEnd(text string, i int) int {
	if text[i] != '[' {
		return 0
	}
	members := strings.TrimPrefix(strings.TrimPrefix(text[i+1:], "!"), "]")
	if n := strings.IndexByte(members, ']'); n >= 0 {
		return len(text) - len(members) + n
	}
	return 0
}
