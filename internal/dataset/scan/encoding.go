package scan

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// ErrBinary is the refusal of data that is not text.
var ErrBinary = errors.New("it is binary, not text")

const saveAsCSV = "; save it as CSV or JSON Lines"

var binaryFormats = [...]struct{ magic, what string }{
	{"PK\x03\x04", "an Excel workbook or another zip archive" + saveAsCSV},
	{"\xD0\xCF\x11\xE0", "an old Excel or Office file" + saveAsCSV},
	{"PAR1\x15", "a Parquet file" + saveAsCSV},
	{"ARROW1\x00", "an Arrow file" + saveAsCSV},
	{"Obj\x01", "an Avro file" + saveAsCSV},
	{"SQLite format 3\x00", "a SQLite database; export a table as CSV or JSON Lines"},
	{"%PDF-", "a PDF file; extract its text first"},
	{"\x28\xB5\x2F\xFD", "compressed with zstd; pipe it through zstd -dc"},
	{"\xFD7zXZ", "compressed with xz; pipe it through xz -dc"},
	{"BZh91AY", "compressed with bzip2; pipe it through bzip2 -dc"},
	{"\x89PNG", "an image"},
	{"\xFF\xD8\xFF", "an image"},
	{"\xFF\xFE\x00\x00", "UTF-32; save it as UTF-8"},
	{"\x00\x00\xFE\xFF", "UTF-32; save it as UTF-8"},
}

// CheckEncoding refuses a name that [Open] would not know.
func CheckEncoding(name string) error {
	_, _, err := lookUp(name)
	return err
}

func lookUp(name string) (e encoding.Encoding, canonical string, err error) {
	if name == "" {
		return nil, "", nil
	}
	for _, spelling := range []string{name, strings.NewReplacer("-", "", "_", "").Replace(name)} {
		if e, err = htmlindex.Get(spelling); err == nil {
			canonical, err = htmlindex.Name(e)
			return e, canonical, err
		}
	}
	return nil, "", fmt.Errorf("unknown encoding %q; use a name such as utf-8, utf-16le, windows-1252, windows-1251, shift_jis or gbk", name)
}

func decode(r io.Reader, name string, notice func(string)) (io.Reader, error) {
	named, name, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	in, head, err := peekHead(r)
	if err == nil && strings.HasPrefix(head, "\x1F\x8B") {
		if r, err = gzip.NewReader(in); err == nil {
			in, head, err = peekHead(r)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, format := range binaryFormats {
		if strings.HasPrefix(head, format.magic) {
			return nil, errors.New("it is " + format.what)
		}
	}
	for _, mark := range [...]struct{ bytes, name string }{{"\uFEFF", "utf-8"}, {"\xFF\xFE", "utf-16le"}, {"\xFE\xFF", "utf-16be"}} {
		if strings.HasPrefix(head, mark.bytes) {
			name = mark.name
			_, _ = in.Discard(len(mark.bytes)) // they are known to be there
		}
	}
	if name == "" && len(head) >= 2 {
		switch first, second := head[0], head[1]; {
		case first > 0 && first < utf8.RuneSelf && second == 0:
			name = "utf-16le"
		case second > 0 && second < utf8.RuneSelf && first == 0:
			name = "utf-16be"
		}
	}
	switch name {
	case "utf-8":
		return in, nil
	case "utf-16le":
		return transform.NewReader(in, fromUTF16{order: binary.LittleEndian}), nil
	case "utf-16be":
		return transform.NewReader(in, fromUTF16{order: binary.BigEndian}), nil
	case "":
		if line, _, _ := strings.Cut(head, "\n"); strings.Contains(line, "\x00") {
			return nil, ErrBinary
		}
		return transform.NewReader(in, &guesser{notice: notice}), nil
	}
	return transform.NewReader(in, strict{named.NewDecoder()}), nil
}

// peekHead returns the first few bytes, but does not wait past a line end.
func peekHead(r io.Reader) (*bufio.Reader, string, error) {
	in := bufio.NewReader(r)
	for n := 2; ; n++ {
		head, err := in.Peek(n)
		if errors.Is(err, io.EOF) {
			// Peek took the EOF, and a terminal does not repeat it.
			return bufio.NewReader(bytes.NewReader(head)), string(head), nil
		}
		if err != nil || n == 16 || bytes.ContainsAny(head, "\r\n") {
			return in, string(head), err
		}
	}
}

// undecoded stands where a decoder met what is no character. It is never part
// of UTF-8.
const undecoded = 0xFF

// strict keeps a decoder from hiding bad bytes behind U+FFFD.
type strict struct{ transform.Transformer }

func (s strict) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	for rest := dst[:nDst]; ; {
		at := bytes.Index(rest, []byte("\uFFFD"))
		if at < 0 {
			return nDst, nSrc, err
		}
		rest[at], rest = undecoded, rest[at:]
	}
}

// fromUTF16 differs from the library's decoder in telling half a surrogate
// pair from a U+FFFD that was in the text.
type fromUTF16 struct {
	transform.NopResetter
	order binary.ByteOrder
}

func (u fromUTF16) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		rest, r, size := src[nSrc:], rune(-1), 2
		if len(rest) >= 2 {
			r = rune(u.order.Uint16(rest))
		}
		if !atEOF && (r < 0 || utf16.IsSurrogate(r) && len(rest) < 4) {
			return nDst, nSrc, transform.ErrShortSrc
		}
		if utf16.IsSurrogate(r) && len(rest) >= 4 {
			if pair := utf16.DecodeRune(r, rune(u.order.Uint16(rest[2:]))); pair != utf8.RuneError {
				r, size = pair, 4
			}
		}
		if utf8.ValidRune(r) {
			nDst += utf8.EncodeRune(dst[nDst:], r)
		} else {
			dst[nDst] = undecoded
			nDst++
		}
		nSrc += min(size, len(rest))
	}
	return nDst, nSrc, nil
}
