package cli

import (
	"regexp"
	"strings"

	"github.com/openverify/openverify/internal/history"
)

// withoutPasswords hides the password of any database address in a message, such
// as one that was given where a file's name was due.
func withoutPasswords(message string) string {
	if !strings.Contains(message, "postgres") {
		return message
	}
	return regexp.MustCompile(`postgres(ql)?://[^\s"\\]+`).ReplaceAllStringFunc(message, history.Redact)
}
