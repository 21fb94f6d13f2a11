package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// compareText doubts characters that the parser and bash treat differently
// wherever they are.
func (s *scan) compareText() {
	if i := strings.IndexByte(s.source.text, '\r'); i >= 0 {
		s.doubt(s.between(uint(i), uint(i+1)).at, "shells differ on what a carriage return means")
	}
	if i := strings.Index(s.source.text, "$\\\n"); i >= 0 {
		s.doubt(s.between(uint(i), uint(i+1)).at, `shells differ on a line that is continued after "$"`)
	}
}

// compare doubts a node that bash might read otherwise than the parser did. The
// parser was made to format scripts, so it may take for plain text what bash runs.
func (s *scan) compare(n syntax.Node) bool {
	same := true
	switch n := n.(type) {
	case *syntax.Comment:
		// To bash, "#" is plain text inside a word, and "\" does not continue a comment.
		before := s.between(0, n.Pos().Offset()).source
		same = (before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n;")) && !strings.HasSuffix(before, "\\\n") &&
			!strings.Contains(n.Text, "\n") && !strings.HasSuffix(n.Text, `\`)
	case *syntax.LetClause: // to bash these are operators of the shell, or globs
		same = !strings.ContainsAny(s.written(n).source, "&|<>()*?[#\n")
	case *syntax.Word: // {a[i]}>file assigns
		text := s.written(n).source
		same = !strings.HasPrefix(text, "{") || !strings.HasSuffix(strings.ReplaceAll(text, "\\\n", ""), "]}")
	case *syntax.SglQuoted:
		same = !n.Dollar || s.source.dialect == syntax.LangBash
	case *syntax.ExtGlob:
		same = !strings.ContainsAny(n.Pattern.Value, "$`<>'\"\\\n;&#")
	case *syntax.CmdSubst:
		if text := s.written(n).source; n.Backquotes { // bash finds their end, and unescapes, before it parses
			same = strings.Count(text, "`") == 2 && !strings.ContainsAny(text, "\\#") && !strings.Contains(text, "<<")
		}
	case *syntax.ParamExp:
		if n.Exp != nil {
			same = plainOperand(n.Exp.Word)
		} else if n.Repl != nil {
			same = plainOperand(n.Repl.Orig) && plainOperand(n.Repl.With)
		}
	case *syntax.BinaryTest:
		if w, ok := n.Y.(*syntax.Word); ok && n.Op == syntax.TsReMatch {
			same = !slices.ContainsFunc(w.Parts, hidesProcess)
		}
	case *syntax.Redirect:
		if n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
			if !s.plainDocument(n) {
				s.doubtOf(s.written(n.Word), "starts a here-document whose extent shells may disagree on")
			}
		}
	}
	if !same {
		s.doubtOf(s.written(n), "is written in a way that shells may read differently")
	}
	return s.spend(1)
}

// plainOperand reports whether the word in ${x:-word} hides nothing. Inside double
// quotes, bash takes single quotes there for plain text and expands what is in them.
func plainOperand(w *syntax.Word) bool {
	return w == nil || !slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		if quoted, ok := part.(*syntax.SglQuoted); ok {
			return strings.ContainsAny(quoted.Value, "$`\"}") || quoted.Dollar && strings.ContainsAny(decodeANSI(quoted.Value), "$`\"'\\}(<>"+gap)
		}
		lit, ok := part.(*syntax.Lit)
		return hidesProcess(part) || ok && indexBare(lit.Value, "'") >= 0
	})
}

func hidesProcess(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && (strings.Contains(lit.Value, "<(") || strings.Contains(lit.Value, ">("))
}

// delimiter returns the word that ends a here-document, and whether it is quoted,
// which stops expansion. It returns "" unless the word is in one of the usual forms.
func (s *scan) delimiter(r *syntax.Redirect) (end string, quoted bool) {
	text := s.written(r.Word).source
	end = strings.Trim(text, `'"\`)
	if strings.ContainsAny(end, "'\"\\$`\n\t") || !slices.Contains([]string{end, `'` + end + `'`, `"` + end + `"`, `\` + end}, text) {
		return "", false
	}
	return end, end != text
}

// plainDocument reports whether a here-document lies for bash where it did for the
// parser. Bash reads it from the next line up to the delimiter, and only then looks
// for expansions.
func (s *scan) plainDocument(r *syntax.Redirect) bool {
	end, quoted := s.delimiter(r)
	text := s.source.text
	_, rest := cutLine(text[r.Word.End().Offset():], true)
	start := len(text) - len(rest)
	for first := true; end != "" && rest != ""; first = false {
		var line string
		if line, rest = cutLine(rest, !quoted); !s.spend(1 + len(line)/4) {
			break
		}
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if line == end && r.Hdoc == nil {
			return first
		}
		if line == end {
			return strings.TrimSuffix(text[start:len(text)-len(rest)], "\n") == s.written(r.Hdoc).source
		}
		if strings.HasPrefix(line, end) && strings.Contains(line, ")") { // "EOF)" ends one in $(...)
			break
		}
	}
	return false
}

// cutLine splits off the first line of a text, on request with those that continue it.
func cutLine(text string, join bool) (line, rest string) {
	end := strings.IndexByte(text, '\n')
	if join {
		end = indexBare(text, "\n")
	}
	if end < 0 {
		return text, ""
	}
	return strings.ReplaceAll(text[:end], "\\\n", ""), text[end+1:]
}
