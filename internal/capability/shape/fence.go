package shape

import (
	"fmt"
	"strings"
)

const space = " \t\r\n" // in JSON

func skipSpace(text string, from int) int {
	return len(text) - len(strings.TrimLeft(text[from:], space))
}

// A fence is the line that opens a Markdown code block.
type fence struct {
	marker, tag string // such as ``` and json
	start, end  int    // of the line, without its indent and with its line break
}

// openingFence returns the fence that a text starts with, after any white space.
func openingFence(text string) (f fence, ok bool) {
	f.start = skipSpace(text, 0)
	rest := text[f.start:]
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return f, false
	}
	line, after, _ := strings.Cut(rest, "\n")
	tag := strings.TrimLeft(line, line[:1])
	f.marker, f.tag, f.end = line[:len(line)-len(tag)], strings.Trim(tag, space), len(text)-len(after)
	return f, true
}

// content returns where the code is, provided that the block is all of the text.
func (f fence) content(text string) (from, to int, _ *fault) {
	if f.tag != "" && strings.ToLower(f.tag) != "json" {
		return 0, 0, notJSON(f.start, fmt.Sprintf(`a code fence may be followed on its line only by "json", not by %.40q`, f.tag))
	}
	to = f.end
	for line := range strings.Lines(text[f.end:]) {
		if bare := strings.Trim(line, space); strings.HasPrefix(bare, f.marker) && strings.Trim(bare, f.marker[:1]) == "" {
			if after := skipSpace(text, to+len(line)); after < len(text) {
				return 0, 0, notJSON(after, "there is more after the code fence")
			}
			return f.end, to, nil
		}
		to += len(line)
	}
	return 0, 0, notJSON(f.start, fmt.Sprintf("the code fence is not closed by a line of %.40s", f.marker))
}
