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
		same = !strings.Contains(n.Text, "\n") && !strings.HasSuffix(n.Text, `\`)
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
				s.doubtOf(s.written(n.Word), "starts a here-document whose end shells may disagree on")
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

// plainDocument reports whether a here-document ends for bash where it did for the
// parser. Bash reads up to the delimiter first, joining continued lines, and only
// then looks for expansions.
func (s *scan) plainDocument(r *syntax.Redirect) bool {
	end, quoted := s.delimiter(r)
	if end == "" || r.Hdoc == nil {
		return end != ""
	}
	text := s.written(r.Hdoc).source
	if !s.spend(len(text) / 4) {
		return false
	}
	if !quoted {
		text = strings.ReplaceAll(text, "\\\n", "")
	}
	for {
		line, rest, more := strings.Cut(text, "\n")
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		if !more {
			return line == end
		}
		if line == end || strings.HasPrefix(line, end) && strings.Contains(line, ")") { // "EOF)" ends one in $(...)
			return false
		}
		text = rest
	}
}
