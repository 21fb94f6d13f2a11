package app

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/textfile"
)

// recordLines yields each line of a file, or of stdin for "-", and reuses the slice.
// A byte order mark, as a Windows shell writes, chooses the encoding.
func recordLines(name string, stdin io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := stdin
		if name != textfile.Stdin {
			file, err := os.Open(name)
			if err != nil {
				yield(nil, fmt.Errorf("cannot read the records: %w", err))
				return
			}
			defer file.Close()
			reader = file
		}
		const bufferBytes = 256 << 10
		lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(reader, bufferBytes), unicode.BOMOverride(transform.Nop)))
		lines.Buffer(make([]byte, bufferBytes), protocol.MaxDocumentBytes)
		for lines.Scan() {
			// Files that were joined have a mark where each one starts.
			if !yield(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")), nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, fmt.Errorf("cannot read the records: %w", err))
		}
	}
}

// A document is what should be one JSON value.
type document struct {
	line int // where it starts, from 1
	text []byte
}

// documentsIn yields each line that is not blank, except that a value which is laid
// out over several lines is one document. Whatever state a document is in, a line
// that starts a record is the next one, so a record that was cut short takes no
// other with it.
func documentsIn(lines iter.Seq2[[]byte, error]) iter.Seq2[document, error] {
	return func(yield func(document, error) bool) {
		var open document
		number, depth := 0, 0
		flush := func() bool {
			whole := open
			open, depth = document{}, 0
			return whole.text == nil || yield(whole, nil)
		}
		for line, err := range lines {
			if err != nil {
				_ = flush() && yield(document{}, err)
				return
			}
			if number++; (startsRecord(line) || len(open.text) > protocol.MaxDocumentBytes) && !flush() {
				return
			}
			switch trimmed := bytes.TrimSpace(line); {
			case open.text != nil:
				open.text, depth = append(append(open.text, '\n'), line...), depth+nesting(line)
			case len(trimmed) > 0:
				if open = (document{number, bytes.Clone(line)}); startsLayout(trimmed) {
					depth = nesting(line)
				}
			}
			if depth <= 0 && !flush() {
				return
			}
		}
		flush()
	}
}

// startsRecord reports whether a line has a brace at its very start and then a key,
// as no line inside a laid-out value does.
func startsRecord(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("{"))
	return ok && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

// startsLayout reports whether a line can be the first of a value that has more.
func startsLayout(line []byte) bool {
	return bytes.ContainsAny(line[:1], "{[") && bytes.ContainsAny(line[len(line)-1:], "{[,")
}

// nesting returns how many more brackets a line opens than it closes.
func nesting(line []byte) (depth int) {
	inString := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth
}
