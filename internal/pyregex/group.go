package pyregex

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// group reads what follows the opening parenthesis at start.
func (p *parser) group(start int) fragment {
	outer := p.flags
	if p.depth++; p.depth > maxDepth {
		p.fail(start, "groups nested more than %d deep", maxDepth)
	}
	f := p.groupBody(start)
	if !p.accept(")") {
		p.fail(start, "missing ), unterminated subpattern")
	}
	p.flags = outer
	p.depth--
	return f
}

func (p *parser) groupBody(start int) fragment {
	switch {
	case !p.accept("?"):
		return p.capturing()
	case p.accept(":"):
		return p.enclosed("(?:")
	case p.accept(">"):
		return p.enclosed("(?>")
	case p.accept("="), p.accept("!"):
		return fragment{expr: p.enclosed(p.since(start)).expr}
	case p.accept("<="), p.accept("<!"):
		return p.lookBehind(start)
	case p.accept("P<"), p.extended && p.accept("<"):
		p.declareName()
		return p.capturing()
	case p.accept("P="):
		f := p.backReference(start, p.groupNamed(start, p.name(')')))
		if p.err == nil {
			p.pos-- // group consumes the parenthesis
		}
		return f
	case p.accept("("):
		return p.conditional(start)
	case p.at(flagLetters + "-"):
		p.scopedFlags(start)
		return p.enclosed("(?:")
	}
	p.next()
	p.fail(start, "unknown extension %s", p.since(start))
	return fragment{}
}

func (p *parser) enclosed(opener string) fragment {
	f := p.alternation()
	f.expr = opener + f.expr + ")"
	return f
}

// capturing drops any name: regexp2 would number named groups after the others.
func (p *parser) capturing() fragment {
	opener := "(?:"
	if p.capture {
		opener = "("
	}
	i := len(p.groups)
	p.groups = append(p.groups, nil)
	f := p.enclosed(opener)
	p.groups[i] = &fragment{min: f.min, max: f.max}
	return f
}

func (p *parser) lookBehind(start int) fragment {
	opener, outer, before := p.since(start), p.lookBehindFrom, len(p.groups)
	if outer == 0 {
		p.lookBehindFrom = before + 1
	}
	f := p.alternation()
	p.lookBehindFrom = outer
	switch {
	case f.min != f.max:
		p.fail(start, "look-behind requires fixed-width pattern")
	case f.min == unbounded:
		p.fail(start, "look-behind is too wide")
	}
	if p.capture && len(p.groups) > before {
		// regexp2 reads a look-behind backwards, so a repeated group would keep
		// its leftmost capture. Step back and read forwards, as Python does.
		f.expr = "(?=" + f.expr + ")(?s:.)" + counts(f.min, f.min)
	}
	return fragment{expr: opener + f.expr + ")"}
}

// conditional reads the rest of (?(group)yes|no).
func (p *parser) conditional(start int) fragment {
	name := p.name(')')
	n, err := strconv.Atoi(name)
	if strings.Trim(name, digits) != "" {
		n = p.groupNamed(start, name)
	} else if err != nil || n == 0 {
		p.fail(start, "bad group number %s", name)
	}
	p.refer(start, n)
	yes, no := p.sequence(), fragment{}
	if p.accept("|") {
		no = p.sequence()
	}
	if p.at("|") {
		p.fail(p.pos, "conditional with more than two branches")
	}
	return fragment{
		expr: fmt.Sprintf("(?(%d)%s|%s)", n, yes.expr, no.expr),
		min:  min(yes.min, no.min),
		max:  max(yes.max, no.max),
	}
}

func (p *parser) backReference(at, n int) fragment {
	if n > len(p.groups) {
		p.fail(at, "invalid group reference %d", n)
	} else if !p.closed(n) {
		p.fail(at, "cannot refer to an open group")
	}
	if p.refer(at, n); p.err != nil {
		return fragment{}
	}
	f := *p.groups[n-1]
	f.expr = fmt.Sprintf(`\k<%d>`, n)
	if p.flags&ignoreCase != 0 {
		f.expr = "(?i:" + f.expr + ")"
	}
	return f
}

// refer notes that a back-reference or a conditional uses group n.
func (p *parser) refer(at, n int) {
	if p.lookBehindFrom != 0 && (n >= p.lookBehindFrom || !p.closed(n)) {
		p.fail(at, "a look-behind can refer only to groups that end before it")
	}
	if n > p.highestRef {
		p.highestRef, p.highestRefAt = n, at
	}
}

func (p *parser) closed(n int) bool {
	return 1 <= n && n <= len(p.groups) && p.groups[n-1] != nil
}

// name reads a group's name and the closer after it.
func (p *parser) name(closer rune) string {
	start := p.pos
	name, ok := p.until(closer)
	if !ok {
		p.fail(start, "missing %c, unterminated name", closer)
	} else if name == "" {
		p.fail(start, "missing group name")
	}
	return name
}

// declareName reads the name of the group that is about to open.
func (p *parser) declareName() {
	start := p.pos
	name := p.name('>')
	if !isIdentifier(name) {
		p.fail(start, "bad character in group name %q", name)
	} else if p.names[name] != 0 {
		p.fail(start, "redefinition of group name %q", name)
	}
	if p.names == nil {
		p.names = map[string]int{}
	}
	p.names[name] = len(p.groups) + 1
}

func (p *parser) groupNamed(at int, name string) int {
	if p.names[name] == 0 {
		p.fail(at, "unknown group name %q", name)
	}
	return p.names[name]
}

// isIdentifier applies Unicode's XID_Start and XID_Continue, as Python does.
func isIdentifier(name string) bool {
	// Letters that XID leaves out, or bars from the start, for the sake of NFKC.
	const (
		never    = "\u037a\u2e2f\u309b\u309c\ufc5e\ufc5f\ufc60\ufc61\ufc62\ufc63\ufdfa\ufdfb\ufe70\ufe72\ufe74\ufe76\ufe78\ufe7a\ufe7c\ufe7e"
		notFirst = "\u0e33\u0eb3\uff9e\uff9f"
	)
	for i, c := range name {
		ok := c == '_' || unicode.In(c, unicode.L, unicode.Nl, unicode.Other_ID_Start)
		if i == 0 {
			ok = ok && !strings.ContainsRune(notFirst, c)
		} else {
			ok = ok || unicode.In(c, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue)
		}
		if !ok || strings.ContainsRune(never, c) {
			return false
		}
	}
	return true
}
