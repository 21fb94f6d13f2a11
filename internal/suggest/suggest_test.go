package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"text", "prohibited", "patterns", "x"}
	for wrong, want := range map[string]string{
		"txet":        `; did you mean "text"?`,
		"TEXT":        `; did you mean "text"?`,
		"prohibitted": `; did you mean "prohibited"?`,
		"pattern":     `; did you mean "patterns"?`,
		"colour":      "",
		"y":           "",
	} {
		if got := Hint(wrong, known); got != want {
			t.Errorf("%s: got %q, want %q", wrong, got, want)
		}
	}
}
