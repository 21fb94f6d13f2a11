package pyregex

import (
	"slices"
	"strings"
	"unicode"
)

// class reads what follows the opening bracket at start.
func (p *parser) class(start int) fragment {
	negate := p.accept("^")
	var written []span // (?i) widens these, but not the escapes for sets
	var set charSet
	for first := true; first || !p.accept("]"); first = false {
		if p.peek() == end {
			p.fail(start, "unterminated character set")
			return fragment{}
		}
		at := p.pos
		lo, loIsChar := p.classMember(&set)
		dash := p.pos
		if p.accept("-") && !p.at("]") && p.peek() != end {
			hi, hiIsChar := p.classMember(&set)
			if !loIsChar || !hiIsChar || hi < lo {
				p.fail(at, "bad character range %s", p.since(at))
			}
			written = append(written, span{lo, hi})
			continue
		}
		p.pos = dash
		if loIsChar {
			written = append(written, span{lo, lo})
		}
	}
	set = union(&set, &charSet{spans: p.withCases(merge(written))})
	if len(set.spans) > maxSpans {
		p.fail(start, "character set has more than %d separate ranges", maxSpans)
	}
	if negate {
		return fragment{expr: set.expr(true), min: 1, max: 1}
	}
	return oneOf(set)
}

// classMember returns the next character, or adds the next escape to set.
func (p *parser) classMember(set *charSet) (c rune, isChar bool) {
	start := p.pos
	if !p.accept(`\`) {
		return p.next(), true
	}
	if escaped, ok := p.setEscape(start); ok {
		*set = union(set, &escaped)
		return 0, false
	}
	return p.charEscape(start), true
}

// shorthand returns the set for \d, \s, \w or one of their capitals.
func (p *parser) shorthand(letter rune) charSet {
	ascii := p.flags&asciiMode != 0
	var spans []span
	switch lower := unicode.ToLower(letter); {
	case ascii && lower == 'd':
		spans = []span{{'0', '9'}}
	case ascii && lower == 's':
		spans = []span{{'\t', '\r'}, {' ', ' '}}
	case ascii:
		spans = []span{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	case lower == 's':
		spans = []span{
			{'\t', '\r'}, {0x1C, ' '}, {0x85, 0x85}, {0xA0, 0xA0}, {0x1680, 0x1680},
			{0x2000, 0x200A}, {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000},
		}
	case letter == 'd':
		return charSet{tables: []string{`\p{Nd}`}}
	case letter == 'D':
		return charSet{tables: []string{`\P{Nd}`}}
	case letter == 'w':
		return charSet{spans: []span{{'_', '_'}}, tables: []string{`\p{L}`, `\p{N}`}}
	default:
		// A class can only unite its members, so \W lists the other categories,
		// and the connectors (Pc) other than the underscore.
		return charSet{
			spans:  []span{{0x203F, 0x2040}, {0x2054, 0x2054}, {0xFE33, 0xFE34}, {0xFE4D, 0xFE4F}, {0xFF3F, 0xFF3F}},
			tables: strings.Fields(`\p{C} \p{M} \p{S} \p{Z} \p{Pd} \p{Pe} \p{Pf} \p{Pi} \p{Po} \p{Ps}`),
		}
	}
	if unicode.IsUpper(letter) {
		spans = complement(spans)
	}
	return charSet{spans: spans}
}

// withCases adds the other cases of each character when (?i) is in force.
func (p *parser) withCases(spans []span) []span {
	if p.flags&ignoreCase == 0 {
		return spans
	}
	limit := rune(unicode.MaxRune)
	if p.flags&asciiMode != 0 {
		limit = unicode.MaxASCII
	}
	all := slices.Clone(spans)
	add := func(c rune) {
		if c <= limit {
			all = append(all, span{c, c})
		}
	}
	for _, s := range spans {
		s.hi = min(s.hi, limit)
		for _, cased := range unicode.CaseRanges {
			for c := max(s.lo, rune(cased.Lo)); c <= min(s.hi, rune(cased.Hi)); c++ {
				for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
					add(other)
				}
			}
		}
		// Python also equates these, which the walk above does not reach.
		for _, alike := range [...]string{"Iiİı", "ßẞ", "\u0390\u1fd3", "\u03b0\u1fe3", "\ufb05\ufb06"} {
			if strings.ContainsFunc(alike, s.contains) {
				for _, c := range alike {
					add(c)
				}
			}
		}
	}
	return merge(all)
}
