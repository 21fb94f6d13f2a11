package shell

// fact is something about the state of the shell that lets a command pass.
type fact struct {
	kind factKind
	name string
}

type factKind int

const (
	isNumber       factKind = iota // the variable holds a number, so arithmetic on it runs nothing
	isScalar                       // the variable is not an array
	isFunction                     // the name calls a function, whose body has been judged
	functionsStay                  // no function is exported, to be called where the others are absent
	numbersStayOne                 // IFS holds nothing that would split a number
	folderStays                    // a relative path means what it means in the policy
)

// memory is what a scan knows of the state of the shell.
type memory struct {
	sure    facts         // made true by statements that must have run before this one
	spoiled map[fact]bool // made false somewhere in the line
	relied  map[fact]bool // by this pass
}

func (m *memory) spoil(kind factKind, name string) { m.spoiled[fact{kind, name}] = true }

// assume reports whether a fact that is true at the start can be relied on.
func (m *memory) assume(kind factKind, name string) bool {
	f := fact{kind, name}
	if m.spoiled[f] {
		return false
	}
	m.relied[f] = true
	return true
}

// recall reports whether a fact that the line has to make true can be relied on.
func (m *memory) recall(kind factKind, name string) bool {
	return m.sure.count[fact{kind, name}] > 0 && m.assume(kind, name)
}

// misled reports whether this pass relied on a fact that it later saw spoiled.
func (m *memory) misled() bool {
	for f := range m.relied {
		if m.spoiled[f] {
			return true
		}
	}
	return false
}

// facts is a set that forgets in the reverse order of learning.
type facts struct {
	order []fact
	count map[fact]int
}

func (fs *facts) learn(kind factKind, name string) {
	if fs.count == nil {
		fs.count = map[fact]int{}
	}
	fs.order = append(fs.order, fact{kind, name})
	fs.count[fact{kind, name}]++
}

// mark returns the point that a later call of forget goes back to.
func (fs *facts) mark() int { return len(fs.order) }

func (fs *facts) forget(mark int) {
	for _, f := range fs.order[mark:] {
		fs.count[f]--
	}
	fs.order = fs.order[:mark]
}
