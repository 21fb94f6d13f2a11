// Package scan decodes a stream of bytes into text, and cuts the text into CSV
// records or JSON values. It knows nothing of headers, inputs or types.
//
// It holds one record at a time, and never waits for a byte past the end of
// that record, so it can follow a slow pipe.
package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/openverify/openverify/internal/textfile"
)

// Text is a stream of UTF-8. What could not be decoded is left in it as bytes
// that are not UTF-8, so that it spoils one record and not the whole stream.
type Text struct {
	r     io.Reader
	limit int // of the unread bytes held at once

	buffer  []byte
	unread  []byte // the end of buffer; every offset counts from its start
	line    int    // of unread[0]
	afterCR bool   // so a LF next ends no further line
	pending error  // came with the last bytes read
	err     error  // set once a byte was wanted and could not be had

	spans []span
	cells []string
}

// ErrEncoding is the fault of a record that holds bytes which were not decoded.
var ErrEncoding = errors.New("there are bytes that do not fit the file's encoding; name the right one with --encoding, or save the file as UTF-8")

var errTooLarge = fmt.Errorf("the row is larger than the limit of %d MiB", textfile.MaxBytes>>20)

// Open unpacks r if it is gzip, and decodes it. A byte order mark decides the
// encoding, then the one named, and then the content. A known binary format is
// refused. notice is told of a guess when it is made, which may be late.
func Open(r io.Reader, encoding string, notice func(string)) (*Text, error) {
	decoded, err := decode(r, encoding, notice)
	if err != nil {
		return nil, err
	}
	return &Text{r: decoded, limit: textfile.MaxBytes, line: 1}, nil
}

// All returns the rest of the text, which is valid until the next call.
func (t *Text) All() ([]byte, error) {
	for t.more() {
	}
	if errors.Is(t.err, errTooLarge) {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", t.limit>>20)
	}
	return t.unread, t.failure()
}

// more adds to the unread bytes, and reports whether it could.
func (t *Text) more() bool {
	const chunk = 4096
	for t.err == nil {
		switch {
		case len(t.unread) > t.limit:
			t.err = errTooLarge
		case t.pending != nil:
			t.err = t.pending
		default:
			if cap(t.unread)-len(t.unread) < chunk {
				if need := len(t.unread) + chunk; 2*need > cap(t.buffer) {
					t.buffer = slices.Grow([]byte(nil), min(2*need, t.limit+2*chunk))
				}
				t.unread = append(t.buffer, t.unread...)
			}
			held, n := len(t.unread), 0
			n, t.pending = t.r.Read(t.unread[held:cap(t.unread)])
			if t.unread = t.unread[:held+n]; n > 0 {
				return true
			}
		}
	}
	return false
}

// failure returns why the text stopped short, if it did. A record that was
// read up to such a stop is only a part of one.
func (t *Text) failure() error {
	switch {
	case t.err == nil, errors.Is(t.err, io.EOF):
		return nil
	case errors.Is(t.err, errTooLarge):
		return fmt.Errorf("line %d: %w; is a quote or a bracket left open?", t.line, t.err)
	case errors.Is(t.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the data is cut off", t.lineAt(len(t.unread)))
	}
	return fmt.Errorf("line %d: %w", t.lineAt(len(t.unread)), t.err)
}

// end is what at returns past the last byte.
const end = -1

func (t *Text) at(i int) int {
	for i >= len(t.unread) {
		if !t.more() {
			return end
		}
	}
	return int(t.unread[i])
}

// find returns the offset, from i on, of a byte, a line end or the end.
func (t *Text) find(i int, b byte) int {
	for t.at(i) != end {
		for _, c := range t.unread[i:] {
			if c == b || c == '\n' || c == '\r' {
				return i
			}
			i++
		}
	}
	return i
}

func (t *Text) lineEnd(i int) int { return t.find(i, '\n') }

// lineAt returns the line of an offset. LF, CRLF and CR each end a line.
func (t *Text) lineAt(i int) int {
	before := t.unread[:i]
	line := t.line + bytes.Count(before, []byte("\n"))
	if returns := bytes.Count(before, []byte("\r")); returns > 0 {
		line += returns - bytes.Count(before, []byte("\r\n"))
	}
	if t.afterCR && i > 0 && before[0] == '\n' {
		line--
	}
	return line
}

func (t *Text) advance(n int) {
	if n = min(n, len(t.unread)); n > 0 {
		t.line, t.afterCR, t.unread = t.lineAt(n), t.unread[n-1] == '\r', t.unread[n:]
	}
}
