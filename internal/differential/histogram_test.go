package differential

import (
	"maps"
	"slices"
	"sync"
	"testing"
)

// histogram returns a function that counts outcomes, which are logged when the test ends.
func histogram(t *testing.T) (count func(outcome string)) {
	var mu sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		for _, outcome := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("%5d %s", counts[outcome], outcome)
		}
	})
	return func(outcome string) {
		mu.Lock()
		defer mu.Unlock()
		counts[outcome]++
	}
}
