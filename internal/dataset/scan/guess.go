package scan

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// guesser reads UTF-8 or Windows-1252. The two agree on ASCII, so the choice
// can wait for the first other byte, however late that comes. It stops where
// the text shows Windows-1252 to be a wrong guess, since garbled text would
// pass a check for words that it must not hold.
type guesser struct {
	transform.NopResetter
	notice        func(string)
	utf8, western bool
}

var (
	errMixed   = errors.New("this line is UTF-8 and an earlier one is not; choose with --encoding utf-8 or --encoding windows-1252")
	errForeign = errors.New("the text is neither UTF-8 nor Windows-1252; name its encoding, as in --encoding windows-1251 or --encoding shift_jis, or save it as UTF-8")
)

// window is how many bytes outside ASCII are judged together.
const window = 8

func (g *guesser) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		if len(dst)-nDst < utf8.UTFMax {
			return nDst, nSrc, transform.ErrShortDst
		}
		rest := src[nSrc:]
		same := len(rest)
		if !g.utf8 {
			same = span7Bit(rest[:min(same, len(dst)-nDst)], true)
		}
		if same > 0 {
			n := copy(dst[nDst:], rest[:same])
			nDst, nSrc = nDst+n, nSrc+n
			continue
		}
		run := rest[:span7Bit(rest[:min(len(rest), window)], false)]
		if len(run) == len(rest) && len(run) < window && !atEOF {
			return nDst, nSrc, transform.ErrShortSrc
		}
		if !g.western && mostlyUTF8(rest, atEOF) {
			g.utf8 = true
			continue
		}
		r := charmap.Windows1252.DecodeByte(run[0])
		switch {
		case surelyUTF8(run):
			return nDst, nSrc, errMixed
		case r == utf8.RuneError, r >= 0x80 && r < 0xA0, anotherScript(run):
			return nDst, nSrc, errForeign
		case !g.western:
			g.western = true
			g.notice("read as Windows-1252, since it is not UTF-8; if that is wrong, give --encoding")
		}
		nDst += utf8.EncodeRune(dst[nDst:], r)
		nSrc++
	}
	return nDst, nSrc, nil
}

// span7Bit counts the first bytes that are ASCII, or that are not.
func span7Bit(data []byte, ascii bool) int {
	for i, c := range data {
		if c < utf8.RuneSelf != ascii {
			return i
		}
	}
	return len(data)
}

// mostlyUTF8 reports whether data is UTF-8, or UTF-8 with some damage.
func mostlyUTF8(data []byte, atEOF bool) bool {
	valid := true
	for len(data) > 0 && (atEOF || utf8.FullRune(data)) {
		if surelyUTF8(data) {
			return true
		}
		r, size := utf8.DecodeRune(data)
		valid, data = valid && (r != utf8.RuneError || size > 1), data[size:]
	}
	return valid
}

// surelyUTF8 reports whether data starts with UTF-8 that would be nonsense in
// Windows-1252. Being valid is not enough: so is the end of „Gruß“.
func surelyUTF8(data []byte) bool {
	_, size := utf8.DecodeRune(data)
	if size < 2 {
		return false
	}
	_, next := utf8.DecodeRune(data[size:])
	return next > 1 || data[0] <= 0xC5 || data[0] == 0xE2 || size == 4
}

// anotherScript reports whether a run starts with four different bytes that are
// not punctuation, as words do in Cyrillic or Chinese and never in the West.
func anotherScript(run []byte) bool {
	const punctuation = "\x84\x85\x91\x92\x93\x94\x95\x96\x97\xA0\xAB\xBB"
	if len(run) < 4 {
		return false
	}
	for i, c := range run[:4] {
		if strings.IndexByte(punctuation+string(run[:i]), c) >= 0 {
			return false
		}
	}
	return true
}
