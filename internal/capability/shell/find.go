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
	owed := 0       // how many of the next arguments may be values, as in "-name -exec"
	for i := 1; i < len(args) && s.spend(1); i++ {
		w, free := args[i], owed == 0
		if !free && !w.many {
			owed--
		}
		switch {
		case inside:
			inside = !w.mayBe(";", "+")
		case free && w.is("-name", "-iname", "-path", "-ipath", "-regex") && i+1 < len(args) && !args[i+1].many:
			i++
		case w.is(actions...):
			if w.is("-execdir", "-okdir") {
				s.spoil(folderStays, "")
			}
			s.run(s.findCommand(args[i+1:]), byProgram)
			inside = free
		case w.mayBe(actions...) && i+1 < lastEnd && !strings.HasPrefix(args[i+1].text, "-"):
			s.doubtOf(w, unknownOption)
		case w.mayBe("-fprintf"):
			owed = 2
		case w.mayStart("-") && !w.is("-a", "-o", "-not", "-print", "-prune", "-empty"):
			owed = max(owed, 1)
		}
	}
}

// findCommand returns the command that the arguments after -exec start with.
func (s *scan) findCommand(args []word) []word {
	for i, w := range args {
		if w.is(";") {
			return s.substitute(args[:i], "{}")
		}
		if w.is("+") && i > 0 && args[i-1].is("{}") {
			return append(s.substitute(args[:i-1], "{}"), unknownWords(args[i-1]))
		}
	}
	return s.substitute(args, "{}")
}
