package stdio_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/openverify/openverify/internal/stdio/stdiotest"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

func TestServeRunsUnderTheReference(t *testing.T) {
	reference, dir := testenv.Reference(t, "openverify"), t.TempDir()
	definition, _ := filepath.Abs(filepath.Join("testdata", "sample.json"))
	registration := jsonvalue.Object(jsonvalue.Pair("stdio", jsonvalue.Array(jsonvalue.Object(
		jsonvalue.Pair("argv", jsonvalue.Strings(stdiotest.Spec(stdiotest.Served).Argv...)),
		jsonvalue.Pair("cwd", jsonvalue.String(dir)),
		jsonvalue.Pair("manifest", stdiotest.Sample().Manifest())))))
	for do, want := range map[string]int{"print": 0, "fail": 1} {
		for name, text := range map[string]string{"providers.json": registration.String(), "inputs.json": `{"do":"` + do + `"}`} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command(reference, "run", definition, "--inputs", "inputs.json", "--providers", "providers.json")
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%s: want exit %d, got %v: %s", do, want, err, out)
		}
	}
}
