package pyregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxSpans bounds a class, which regexp2 builds in quadratic time.
const maxSpans = 10_000

// A span is the characters from lo to hi, both included.
type span struct{ lo, hi rune }

func (s span) contains(c rune) bool { return s.lo <= c && c <= s.hi }

// A charSet is a union of spans and Unicode tables.
type charSet struct {
	spans  []span   // sorted and disjoint
	tables []string // as regexp2 writes them: \p{L}, \P{Nd}
}

func union(sets ...*charSet) charSet {
	var all charSet
	for _, s := range sets {
		all.spans = append(all.spans, s.spans...)
		all.tables = append(all.tables, s.tables...)
	}
	slices.Sort(all.tables)
	return charSet{spans: merge(all.spans), tables: slices.Compact(all.tables)}
}

// expr writes the set, or all that is outside it, as a regexp2 atom.
func (s charSet) expr(negate bool) string {
	if len(s.spans) == 0 && len(s.tables) == 0 {
		s.spans, negate = complement(nil), !negate
	}
	if !negate && len(s.tables) == 0 && len(s.spans) == 1 && s.spans[0].lo == s.spans[0].hi {
		return quote(relocate(s.spans[0].lo))
	}
	var b strings.Builder
	b.WriteByte('[')
	if negate {
		b.WriteByte('^')
	}
	for _, r := range relocateSpans(s.spans) {
		b.WriteString(quote(r.lo))
		if r.hi > r.lo {
			b.WriteString("-" + quote(r.hi))
		}
	}
	return b.String() + strings.Join(s.tables, "") + "]"
}

// quote writes a character so that it is literal both in and out of a class.
func quote(c rune) string {
	if isASCIIAlnum(c) {
		return string(c)
	}
	return fmt.Sprintf(`\x{%X}`, c)
}

// merge sorts spans in place and joins those that touch.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := spans[:0]
	for _, s := range spans {
		if last := len(out) - 1; last >= 0 && s.lo <= out[last].hi+1 {
			out[last].hi = max(out[last].hi, s.hi)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// complement returns the gaps around sorted, disjoint spans.
func complement(spans []span) []span {
	var out []span
	var from rune
	for _, s := range spans {
		if from < s.lo {
			out = append(out, span{from, s.lo - 1})
		}
		from = s.hi + 1
	}
	if from <= unicode.MaxRune {
		out = append(out, span{from, unicode.MaxRune})
	}
	return out
}

// relocateSpans cuts spans at the edges of the blocks that relocate moves, and
// moves the pieces.
func relocateSpans(spans []span) []span {
	var out []span
	for _, s := range spans {
		for _, edge := range [...]rune{surrogates, surrogates + blockSize, standIns, standIns + blockSize} {
			if s.lo < edge && edge <= s.hi {
				out = append(out, span{relocate(s.lo), relocate(edge - 1)})
				s.lo = edge
			}
		}
		out = append(out, span{relocate(s.lo), relocate(s.hi)})
	}
	return merge(out)
}
