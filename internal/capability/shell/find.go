package shell

import "strings"

// find judges each -exec, and whatever may turn out to be one.
func (s *scan) find(args []word) {
	actions := []string{"-exec", "-execdir", "-ok", "-okdir"}
	lastEnd := 0
	for i, w := range args {
		if w.mayBe(";", "+") {
			lastEnd = i
		}
		if w.many && w.mayBe(actions...) {
			s.doubtOf(w, unknownOption)
		}
	}
	inside := false // of a command that has certainly not ended
	for i := 1; i < len(args); i++ {
		switch w := args[i]; {
		case inside:
			inside = !w.mayBe(";", "+")
		case w.is(actions...):
			if w.is("-execdir", "-okdir") {
				s.spoil(folderStays, "")
			}
			s.run(findCommand(args[i+1:]), byProgram)
			inside = !takenAsValue(args, i)
		case w.mayBe(actions...) && i+1 < lastEnd && !isPattern(args, i) && !strings.HasPrefix(args[i+1].text, "-"):
			s.doubtOf(w, unknownOption)
		}
	}
}

// findCommand returns the command that the arguments after -exec start with.
func findCommand(args []word) []word {
	for i, w := range args {
		if w.is(";") {
			return substitute(args[:i], "{}")
		}
		if w.is("+") && i > 0 && args[i-1].is("{}") {
			return append(substitute(args[:i-1], "{}"), unknownWords(args[i-1]))
		}
	}
	return substitute(args, "{}")
}

// takenAsValue reports whether an argument of find could be the value of an earlier
// one, as in "-name -exec".
func takenAsValue(args []word, i int) bool {
	return args[i-1].mayStart("-") && !args[i-1].is("-a", "-o", "-not", "-print", "-prune", "-empty") || i > 1 && args[i-2].mayBe("-fprintf")
}

// isPattern reports whether an argument of find is certainly a pattern.
func isPattern(args []word, i int) bool {
	return args[i-1].is("-name", "-iname", "-path", "-ipath", "-regex") && !takenAsValue(args, i-1)
}
