package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Bash evaluates the value of a variable in arithmetic as more arithmetic, and
// expands any subscript in it. So $((x)) runs rm if x is 'a[$(rm y)]', and every
// operand has to be known as a number.

const notNumber = "is used in arithmetic, where a value that is not a number can run a command"

func (s *scan) arithmetic(exprs ...syntax.ArithmExpr) {
	for _, x := range exprs {
		switch x := x.(type) {
		case nil:
		case *syntax.ParenArithm:
			s.arithmetic(x.X)
		case *syntax.UnaryArithm:
			if x.Op == syntax.Inc || x.Op == syntax.Dec {
				s.setNumber(s.written(x.X).with(literal(x.X)))
			}
			s.arithmetic(x.X)
		case *syntax.BinaryArithm:
			if op := x.Op.String(); strings.HasSuffix(op, "=") && !oneOf(op, "== != <= >=") {
				s.setNumber(s.written(x.X).with(literal(x.X)))
			}
			if x.Op != syntax.Assgn {
				s.arithmetic(x.X)
			}
			s.arithmetic(x.Y)
		default:
			s.operand(x)
		}
	}
}

func (s *scan) operand(x syntax.Node) {
	text := literal(x)
	if isName(text) && s.holdsNumber(text) || isConstant(text) {
		return
	}
	if w, ok := x.(*syntax.Word); !ok || !s.value(w).numeric {
		s.doubtOf(s.written(x), notNumber)
	}
}

// isConstant reports whether a text is like 7, 0x1f or 2#101.
func isConstant(text string) bool {
	return text != "" && isDigits(text[:1]) && isName("_"+strings.Replace(text, "#", "", 1))
}

func (s *scan) subscript(index syntax.ArithmExpr) {
	if !oneOf(literal(index), "@ *") {
		s.arithmetic(index)
	}
}

// learnCounters notes the variables that the start of a for ((...)) loop sets.
func (s *scan) learnCounters(init syntax.ArithmExpr) {
	switch x, ok := init.(*syntax.BinaryArithm); {
	case ok && x.Op == syntax.Assgn:
		s.sure.learn(isNumber, literal(x.X))
	case ok && x.Op == syntax.Comma:
		s.learnCounters(x.X)
		s.learnCounters(x.Y)
	}
}

// numeric reports whether an expansion always gives one integer.
func (s *scan) numeric(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ArithmExp:
		return true
	case *syntax.ParamExp:
		if part.Param == nil || part.Excl || part.Slice != nil || part.Repl != nil || part.Exp != nil {
			return false
		}
		if part.Index != nil && !part.Length {
			return part.Param.Value == "PIPESTATUS" && literal(part.Index) == "0" && s.assume(isNumber, "PIPESTATUS")
		}
		return part.Length || s.holdsNumber(part.Param.Value)
	}
	return false
}

func (s *scan) holdsNumber(name string) bool {
	switch {
	case oneOf(name, "# ? $ "+integerVariables):
		return s.assume(isNumber, name)
	case setByBash(name):
		return false
	}
	return s.recall(isNumber, name)
}
