package stdio

import (
	"errors"
	"strings"
	"sync"
	"unicode"
)

const (
	maxStderr = 1 << 20 // bytes for one call
	tailSize  = 600
)

var errFlood = errors.New("the provider wrote more than 1 MiB to stderr")

// stderrTail keeps the end of a program's log, and stops one that has no end.
type stderrTail struct {
	overflow func()

	mu    sync.Mutex
	tail  []byte
	total int
}

func (s *stderrTail) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tail = append(s.tail, data[max(0, len(data)-tailSize):]...)
	s.tail = s.tail[max(0, len(s.tail)-tailSize):]
	if s.total += len(data); s.total > maxStderr {
		s.overflow()
		return 0, errFlood
	}
	return len(data), nil
}

// forget starts afresh for another call, unless the log has already overflowed.
func (s *stderrTail) forget() (ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total > maxStderr {
		return false
	}
	s.tail, s.total = nil, 0
	return true
}

func (s *stderrTail) flooded() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total > maxStderr {
		return errFlood
	}
	return nil
}

func (s *stderrTail) clause() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The text ends up on terminals, which must not obey its control codes.
	text := strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, string(s.tail)))
	switch {
	case text == "":
		return ""
	case s.total > tailSize:
		return "; stderr ends: ..." + text
	}
	return "; stderr: " + text
}
