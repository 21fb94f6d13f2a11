package stdio

import (
	"testing"
	"time"
)

// SetProbation keeps a test from depending on how soon a process exits.
func SetProbation(t testing.TB, d time.Duration) {
	old := probation
	probation = d
	t.Cleanup(func() { probation = old })
}
