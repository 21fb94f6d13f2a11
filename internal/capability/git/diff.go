package git

import (
	"fmt"
	"strconv"
	"strings"
)

// change is one file that differs.
type change struct {
	status        string // git's, such as M or R094
	oldFile, file string
	blob          string // the new content's id, where git has stored it
	hunks         []hunk
	binary        bool // the patch does not show the content
}

// hunk is the lines that replace others, on the new side.
type hunk struct{ start, count int }

// parseDiff reads the output of "--raw -z --patch --unified=0" and returns the
// changes and the patch. Names come from the raw records, where they are exact.
// A record with no part in the patch is of a file that was only touched.
func parseDiff(out string) (changes []change, patch string, err error) {
	records, patch, err := parseRecords(out)
	if err != nil {
		return nil, "", err
	}
	rest := patch
	for _, c := range records {
		header := "diff --git " + quote("a/"+c.oldFile) + " " + quote("b/"+c.file) + "\n"
		if !strings.HasPrefix(rest, header) {
			continue
		}
		// Without context, every line of content starts with "+", "-" or "\".
		// A file that changed its type has the same header twice.
		for rest != "" && (strings.HasPrefix(rest, header) || !strings.HasPrefix(rest, "diff --git ")) {
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			c.binary = c.binary || strings.HasPrefix(line, "Binary files ")
			if strings.HasPrefix(line, "@@") {
				h, ok := parseHunk(line)
				if !ok {
					return nil, "", unreadable(line)
				}
				c.hunks = append(c.hunks, h)
			}
		}
		changes = append(changes, c)
	}
	if rest != "" {
		return nil, "", unreadable(rest)
	}
	return changes, patch, nil
}

func parseRecords(out string) (records []change, rest string, err error) {
	next := func() (field string) {
		field, out, _ = strings.Cut(out, "\x00")
		return field
	}
	for strings.HasPrefix(out, ":") {
		record := next()
		fields := strings.Fields(record) // two modes, two ids and the status
		if len(fields) != 5 {
			return nil, "", unreadable(record)
		}
		c := change{blob: fields[3], status: fields[4], oldFile: next()}
		c.file = c.oldFile
		switch c.status[0] {
		case 'R':
			c.file = next()
		case 'U':
			return nil, "", fmt.Errorf("%q has a merge conflict; resolve it first", c.file)
		}
		records = append(records, c)
	}
	return records, strings.TrimPrefix(out, "\x00"), nil
}

// parseHunk reads a line such as "@@ -3 +2,0 @@ func f()".
func parseHunk(line string) (h hunk, ok bool) {
	fields := strings.SplitN(line, " ", 5)
	if len(fields) < 4 || fields[3] != "@@" || !strings.HasPrefix(fields[2], "+") {
		return hunk{}, false
	}
	start, count, counted := strings.Cut(fields[2][1:], ",")
	if !counted {
		count = "1"
	}
	first, errStart := strconv.ParseUint(start, 10, 31)
	lines, errCount := strconv.ParseUint(count, 10, 31)
	return hunk{int(first), int(lines)}, errStart == nil && errCount == nil
}

func unreadable(text string) error { return fmt.Errorf("cannot read git's diff at %.80q", text) }

// quote writes a path as git does in a patch.
func quote(path string) string {
	var out strings.Builder
	for _, b := range []byte(path) {
		switch i := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b); {
		case i >= 0:
			out.Write([]byte{'\\', `abtnvfr"\`[i]})
		case b < ' ' || b > '~':
			fmt.Fprintf(&out, `\%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	if out.Len() == len(path) {
		return path
	}
	return `"` + out.String() + `"`
}
