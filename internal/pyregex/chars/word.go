package chars

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unspacedScripts do not set their words off with spaces, so one may end after
// any letter. Korean has spaces, but joins particles to a word, even a Latin one.
var unspacedScripts = [...]string{
	"Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan",
	"Bopomofo", "Yi", "Tai_Le", "New_Tai_Lue", "Tai_Tham", "Tai_Viet", "Javanese", "Balinese",
}

const (
	firstUnspaced = '\u0e00'
	kanaSigns     = "〆〱〲〳〴〵〼ーｰﾞﾟ" // letters of Japanese that Unicode gives to no one script

	// maxMarks bounds the look back for the letter that carries a mark. It is the
	// limit of Unicode's stream-safe format.
	maxMarks = 30
)

// InsideWord reports whether a word goes on across a byte offset of the text.
// Words are made of letters, digits and the underscore, in scripts that are
// written with spaces. A mark counts as the character that carries it, so the
// variation selector of an emoji starts no word.
func InsideWord(text string, at int) bool {
	if next, _ := utf8.DecodeRuneInString(text[at:]); !joins(next) && !unicode.IsMark(next) {
		return false
	}
	for range maxMarks + 1 {
		previous, size := utf8.DecodeLastRuneInString(text[:at])
		if !unicode.IsMark(previous) {
			return joins(previous)
		}
		at -= size
	}
	return false
}

func joins(c rune) bool {
	if c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) {
		return false
	}
	writes := func(script string) bool { return unicode.Is(unicode.Scripts[script], c) }
	return c < firstUnspaced || !slices.ContainsFunc(unspacedScripts[:], writes) && !strings.ContainsRune(kanaSigns, c)
}

// NotInsideWord returns an assertion, in the dialect of regexp2, that holds
// where [InsideWord] is false.
func NotInsideWord() string {
	joins := `[\p{L}\p{Nd}_-[\p{` + strings.Join(unspacedScripts[:], `}\p{`) + `}` + kanaSigns + `]]` // one class less another
	return fmt.Sprintf(`(?!(?<=%[1]s\p{M}{0,%[2]d})(?:%[1]s|\p{M}))`, joins, maxMarks)
}
