// Package chars holds the Unicode rules on which patterns and plain terms must
// agree: how case folds, and where a word goes on.
package chars

import (
	"iter"
	"maps"
	"sync"
	"unicode"

	"golang.org/x/text/cases"
)

// AppendFold appends the full case folding of c. Two characters get the same
// result exactly when Unicode's CaseFolding.txt gives them the same.
func AppendFold(folded []rune, c rune) []rune {
	for _, block := range expanding {
		if block.lo <= c && c <= block.hi {
			if expansion, ok := expansions()[c]; ok {
				return append(folded, expansion...)
			}
		}
	}
	if c == 'ı' { // its capital is I only in Turkic languages
		return append(folded, c)
	}
	return append(folded, unicode.ToLower(unicode.ToUpper(c)))
}

// Expansions yields, in no order, each character that folds to several, as ß
// does to ss. The caller must not change the slices.
func Expansions() iter.Seq2[rune, []rune] { return maps.All(expansions()) }

// expanding is where such characters are.
var expanding = [...]struct{ lo, hi rune }{{0xDF, 0x1F0}, {0x390, 0x3B0}, {0x587, 0x587}, {0x1E96, 0x1FFC}, {0xFB00, 0xFB17}}

var expansions = sync.OnceValue(func() map[rune][]rune {
	all, fold := map[rune][]rune{}, cases.Fold()
	for _, block := range expanding {
		for c := block.lo; c <= block.hi; c++ {
			if folded := []rune(fold.String(string(c))); len(folded) > 1 {
				all[c] = folded
			}
		}
	}
	return all
})
