package pyregex

import "strings"

// flags holds one bit for each letter of flagLetters, in that order.
type flags uint8

const flagLetters = "aimsuxL"

const (
	asciiMode flags = 1 << iota
	ignoreCase
	multiline
	dotAll
	unicodeMode
	verbose
	localeMode

	modes = asciiMode | unicodeMode | localeMode
)

// globalFlags reads the (?flags) groups that may open a pattern.
func (p *parser) globalFlags() {
	for {
		p.skipIgnored()
		start := p.pos
		if !p.accept("(?") {
			return
		}
		on := p.flagRun()
		if on == 0 || !p.accept(")") {
			p.pos = start
			return
		}
		p.flags |= on
		p.checkModes(start, p.flags)
	}
}

// scopedFlags reads the "on-off:" of (?on-off:...) and applies it.
func (p *parser) scopedFlags(start int) {
	on := p.flagRun()
	p.checkModes(start, on)
	var off flags
	if p.accept("-") {
		if off = p.flagRun(); off == 0 {
			p.fail(p.pos, "missing flag")
		}
	}
	switch {
	case off&modes != 0:
		p.fail(start, "cannot turn off flags 'a', 'u' and 'L'")
	case on&off != 0:
		p.fail(start, "flag turned on and off")
	case off == 0 && p.at(")"):
		p.fail(start, "global flags not at the start of the expression")
	case !p.accept(":"):
		p.fail(p.pos, "unknown flag or missing :")
	}
	if on&modes != 0 {
		off |= modes
	}
	p.flags = p.flags&^off | on
}

func (p *parser) flagRun() (f flags) {
	for p.at(flagLetters) {
		f |= 1 << strings.IndexRune(flagLetters, p.next())
	}
	return f
}

func (p *parser) checkModes(at int, f flags) {
	switch {
	case f&localeMode != 0:
		p.fail(at, "flag 'L' applies only to bytes")
	case f&modes == asciiMode|unicodeMode:
		p.fail(at, "flags 'a' and 'u' are incompatible")
	}
}
