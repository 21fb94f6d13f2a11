package pyregex

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"github.com/openverify/openverify/internal/pyregex/chars"
)

func (p *parser) literal(c rune) fragment {
	if !p.options.IgnoreCase {
		return oneOf(p.casesOf(c))
	}
	f := p.run([]rune{c})
	f.written = []rune{c}
	return f
}

func (p *parser) casesOf(c rune) charSet {
	return charSet{spans: p.withCases([]span{{c, c}})}
}

// run translates adjacent literals under [Options.IgnoreCase], to an atom. Its
// width is that of the literals as written, so that the option makes no
// look-behind invalid.
func (p *parser) run(written []rune) fragment {
	s := speller{parser: p, letters: written}
	// A look-behind with a group in it steps back by its written width.
	if p.lookBehindFrom == 0 || !p.capture {
		if !slices.ContainsFunc(written, utf16.IsSurrogate) {
			s.letters = []rune(norm.NFC.String(string(written)))
		}
		if p.flags&(ignoreCase|asciiMode) == ignoreCase {
			s.expand()
		}
	}
	width := uint64(len(written))
	if len(s.letters) == 1 && width == 1 {
		return oneOf(p.casesOf(s.letters[0]))
	}
	s.spell(0, len(s.letters))
	return fragment{expr: "(?:" + s.expr.String() + ")", min: width, max: width}
}

// A ligature is any character that folds to several letters, as ß and ﬁ do.
type ligature struct {
	char    rune
	letters []rune // folded
}

const longestLigature = 3

var ligatures = sync.OnceValue(func() (all []ligature) {
	for c, letters := range chars.Expansions() {
		// The text is composed, and there the capital of ΐ is two characters, not three.
		if capitals := []rune(norm.NFC.String(strings.ToUpper(string(letters)))); len(capitals) > 1 {
			letters = []rune(strings.ToLower(string(capitals)))
		}
		all = append(all, ligature{c, letters})
	}
	slices.SortFunc(all, func(a, b ligature) int { return int(a.char - b.char) })
	return all
})

// A speller writes an expression for every way to spell some letters.
type speller struct {
	*parser
	letters []rune
	joined  map[[2]int][]span // the ligatures for the letters from one index up to another
	expr    strings.Builder
}

// expand folds the letters, and finds the ligatures that could stand for some.
func (s *speller) expand() {
	var folded []rune
	for _, c := range s.letters {
		if i, ok := slices.BinarySearchFunc(ligatures(), c, func(l ligature, c rune) int { return int(l.char - c) }); ok {
			folded = append(folded, ligatures()[i].letters...)
		} else {
			folded = chars.AppendFold(folded, c)
		}
	}
	s.letters, s.joined = folded, map[[2]int][]span{}
	for from := range len(folded) - 1 {
		for _, l := range ligatures() {
			if to := from + len(l.letters); to <= len(folded) && slices.Equal(folded[from:to], l.letters) {
				s.joined[[2]int{from, to}] = append(s.joined[[2]int{from, to}], span{l.char, l.char})
			}
		}
	}
}

// spell writes the letters from one index up to another, a stretch at a time.
// No ligature reaches from one stretch into the next.
func (s *speller) spell(from, to int) {
	for cut := from + 1; cut <= to && s.err == nil; cut++ {
		if len(s.across(from, cut, to)) == 0 {
			s.stretch(from, cut)
			from = cut
		}
	}
}

// stretch divides its letters in the middle, where a ligature either lies or
// does not. Listing the spellings of "ssss…" one by one would be exponential.
func (s *speller) stretch(from, to int) {
	if to-from == 1 {
		s.write(&s.expr, s.casesOf(s.letters[from]).expr(false))
		return
	}
	middle := (from + to) / 2
	s.write(&s.expr, "(?:")
	s.spell(from, middle)
	s.spell(middle, to)
	for _, ends := range s.across(from, middle, to) {
		s.write(&s.expr, "|")
		s.spell(from, ends[0])
		s.write(&s.expr, charSet{spans: s.withCases(s.joined[ends])}.expr(false))
		s.spell(ends[1], to)
	}
	s.write(&s.expr, ")")
}

// across returns the ends of the ligatures between from and to that span a cut.
func (s *speller) across(from, cut, to int) (all [][2]int) {
	for left := max(from, cut-longestLigature+1); left < cut; left++ {
		for right := cut + 1; right <= min(to, left+longestLigature); right++ {
			if ends := [2]int{left, right}; s.joined[ends] != nil {
				all = append(all, ends)
			}
		}
	}
	return all
}
