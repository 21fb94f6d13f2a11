package textfile

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/openverify/openverify/vcp"
)

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

const sample = "{\"text\": \"café 😀\"}\r\n"

var saved = map[string]string{
	"UTF-8":                sample,
	"UTF-8 with a mark":    "\uFEFF" + sample,
	"PowerShell's UTF-16":  asUTF16("\uFEFF"+sample, binary.LittleEndian),
	"big-endian UTF-16":    asUTF16("\uFEFF"+sample, binary.BigEndian),
	"UTF-16 without marks": asUTF16(sample, binary.LittleEndian),
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	for name, data := range saved {
		if f, err := ReadText(Stdin, strings.NewReader(data)); err != nil || string(f.Data) != sample {
			t.Errorf("%s: got %q, %v", name, f.Data, err)
		}
	}
}

func TestWhatWouldHaveToBeGuessedIsRefusedWithItsPlace(t *testing.T) {
	for data, want := range map[string]string{
		"é\ncaf\xe9":                    "(line 2, column 4): byte 0xE9 is not UTF-8",
		"ab\x00":                        "(line 1, column 3): there is a NUL byte",
		"\xFF\xFE\x00\x00a\x00\x00\x00": "NUL byte", // UTF-32
		"\xFF\xFEa\x00b":                "(line 1, column 2): the UTF-16 text is broken",
		"\xFF\xFEa\x00\x00\xD8b\x00":    "the UTF-16 text is broken",
	} {
		if _, err := ReadText(Stdin, strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", data, err)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTheSizeLimit(t *testing.T) {
	if f, err := Read(Stdin, strings.NewReader("1234"), 4); err != nil || len(f.Data) != 4 {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{Stdin, "textfile.go"} {
		_, err := Read(name, endless{}, 4)
		if refusal, ok := errors.AsType[*vcp.Error](err); !ok || refusal.Code != vcp.CodeLimitExceeded {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range saved {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if decoded, err := (File{Data: data}).Decode(); err == nil && !utf8.Valid(decoded.Data) {
			t.Fatalf("got %q", decoded.Data)
		}
	})
}
