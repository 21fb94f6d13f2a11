package pyregex

import (
	"strconv"
	"strings"
	"unicode"
)

// escape reads what follows the backslash at start, outside a class.
func (p *parser) escape(start int) fragment {
	if set, ok := p.setEscape(start); ok {
		return oneOf(set)
	}
	if p.extended && p.accept("k<") {
		return p.backReference(start, p.groupNamed(start, p.name('>')))
	}
	// Digits name a group unless they begin with 0 or are three octal digits.
	first := p.pos
	octal := p.at("0") || len(p.take(octalDigits, 3)) == 3
	p.pos = first
	if !octal && p.at(digits) {
		n, _ := strconv.Atoi(p.take(digits, 2))
		return p.backReference(start, n)
	}
	return p.literal(p.charEscape(start))
}

// setEscape reads an escape that stands for a set of characters, if one is next.
func (p *parser) setEscape(start int) (charSet, bool) {
	switch {
	case p.at("dDsSwW"):
		return p.shorthand(p.next()), true
	case p.extended && p.at("pP"):
		return p.property(start), true
	}
	return charSet{}, false
}

// charEscape reads an escape that stands for one character.
func (p *parser) charEscape(start int) rune {
	if p.at(octalDigits) {
		n, _ := strconv.ParseUint(p.take(octalDigits, 3), 8, 16)
		if n > 0o377 {
			p.fail(start, "octal escape value %s outside of range 0-0o377", p.since(start))
		}
		return rune(n)
	}
	c := p.next()
	if i := strings.IndexRune("abfnrtv", c); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i])
	}
	switch {
	case c == 'x':
		return p.hexEscape(start, 2)
	case c == 'u':
		return p.hexEscape(start, 4)
	case c == 'U':
		return p.hexEscape(start, 8)
	case c == 'N':
		p.fail(start, `\N{NAME} is not supported (write the character as \uXXXX or \UXXXXXXXX)`)
	case c == end:
		p.fail(start, "bad escape (end of pattern)")
	case isASCIIAlnum(c):
		p.fail(start, "bad escape %s", p.since(start))
	}
	return c
}

func (p *parser) hexEscape(start, length int) rune {
	text := p.take(hexDigits, length)
	n, _ := strconv.ParseUint(text, 16, 32)
	if len(text) < length {
		p.fail(start, "incomplete escape %s", p.since(start))
	} else if n > unicode.MaxRune {
		p.fail(start, "bad escape %s", p.since(start))
	}
	return rune(min(n, unicode.MaxRune))
}

func isASCIIAlnum(c rune) bool {
	return c <= unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c))
}
