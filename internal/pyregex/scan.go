package pyregex

import (
	"fmt"
	"strings"
)

const (
	end = -1 // stands for the character after the last

	digits      = "0123456789"
	octalDigits = "01234567"
	hexDigits   = "0123456789abcdefABCDEF"
)

// A scanner reads a pattern and keeps the first error found in it.
type scanner struct {
	src []rune
	pos int
	err error
}

// fail records an error and skips the rest of the pattern, so that every loop
// stops and callers need not check. What they return after that is discarded.
func (s *scanner) fail(at int, format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s at position %d", fmt.Sprintf(format, args...), at)
	}
	s.pos = len(s.src)
}

func (s *scanner) peek() rune {
	if s.pos == len(s.src) {
		return end
	}
	return s.src[s.pos]
}

func (s *scanner) next() rune {
	c := s.peek()
	if c != end {
		s.pos++
	}
	return c
}

// at reports whether the next character is one of chars.
func (s *scanner) at(chars string) bool {
	return strings.ContainsRune(chars, s.peek())
}

// accept consumes an ASCII prefix if all of it comes next.
func (s *scanner) accept(prefix string) bool {
	stop := s.pos + len(prefix)
	if stop > len(s.src) || string(s.src[s.pos:stop]) != prefix {
		return false
	}
	s.pos = stop
	return true
}

// take consumes at most limit characters that are among chars.
func (s *scanner) take(chars string, limit int) string {
	start := s.pos
	for s.pos-start < limit && s.at(chars) {
		s.pos++
	}
	return s.since(start)
}

func (s *scanner) since(start int) string {
	return string(s.src[start:s.pos])
}

// until consumes through the first closer that no backslash escapes. It returns
// the text before the closer, or false if the pattern ends first.
func (s *scanner) until(closer rune) (string, bool) {
	start := s.pos
	for s.peek() != closer && s.peek() != end {
		if s.next() == '\\' && s.next() == end {
			s.fail(s.pos-1, "bad escape (end of pattern)")
		}
	}
	text := s.since(start)
	return text, s.next() == closer
}
