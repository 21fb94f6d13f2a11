package testenv

import (
	"os"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

// Lines reads a JSON Lines file, and fails the test if it holds no case.
func Lines(t testing.TB, file string) (cases []jsonvalue.Value) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		c, err := jsonvalue.Parse([]byte(line))
		if err != nil {
			t.Fatalf("%s: case %d: %v", file, len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatalf("%s holds no case", file)
	}
	return cases
}
