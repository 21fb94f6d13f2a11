package pyregex

import (
	"cmp"
	"strings"
	"sync"
	"unicode"

	"github.com/dlclark/regexp2/v2/syntax"
)

// propertySpans caches []span by propertyKey. Only valid names are stored.
var propertySpans sync.Map

type propertyKey struct {
	escape string
	flags  flags
}

// property reads p{name} or P{name} after the backslash at start.
func (p *parser) property(start int) charSet {
	letter := p.next()
	if !p.accept("{") {
		p.fail(start, "missing { after %s", p.since(start))
	}
	name, ok := p.until('}')
	if !ok {
		p.fail(start, "missing }, unterminated property")
	}
	// regexp2 knows ECMAScript's names only in its ECMAScript mode, whose
	// groups behave unlike Python's. So the property is parsed on its own.
	tree, err := syntax.Parse(`\p{`+name+`}`, syntax.ParseOptions{RegexOptions: syntax.ECMAScript | syntax.Unicode})
	if err != nil {
		p.fail(start, "unknown Unicode property %q", name)
		return charSet{}
	}
	if table := goTable(name); table != "" && p.flags&ignoreCase == 0 {
		return charSet{tables: []string{`\` + string(letter) + "{" + table + "}"}}
	}
	key := propertyKey{p.since(start), p.flags & (ignoreCase | asciiMode)}
	if cached, ok := propertySpans.Load(key); ok {
		return charSet{spans: cached.([]span)}
	}
	spans := members(tree.Root.Children[0])
	if letter == 'P' {
		spans = complement(spans)
	}
	spans = p.withCases(spans)
	propertySpans.Store(key, spans)
	return charSet{spans: spans}
}

// goTable returns the Go table that a valid property names, or "" if it has
// none. Using one spares the common properties the cost of members.
func goTable(name string) string {
	key, value, ok := strings.Cut(name, "=")
	if !ok {
		key, value = "gc", name
	}
	switch key {
	case "gc", "General_Category":
		value = cmp.Or(unicode.CategoryAliases[value], value)
		// relocate moves characters between Cs and Cn.
		if unicode.Categories[value] != nil && value != "Cs" && value != "Cn" {
			return value
		}
	case "sc", "Script":
		if unicode.Scripts[value] != nil {
			return value
		}
	}
	return ""
}

// members lists what a parsed property matches by trying every character.
func members(node *syntax.RegexNode) []span {
	switch node.T {
	case syntax.NtNothing:
		return nil
	case syntax.NtOne:
		return []span{{node.Ch, node.Ch}}
	}
	var spans []span
	for c := rune(0); c <= unicode.MaxRune; c++ {
		if !node.Set.Contains(c) {
			continue
		}
		if last := len(spans) - 1; last >= 0 && spans[last].hi == c-1 {
			spans[last].hi = c
		} else {
			spans = append(spans, span{c, c})
		}
	}
	return spans
}
