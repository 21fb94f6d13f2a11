package tools

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/capability/files"
	"github.com/openverify/openverify/internal/capability/files/filestest"
	"github.com/openverify/openverify/internal/capability/git"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// These tests cover files and git too, since starting the reference is slow.
func allProviders(r *roots.Set) []provider.Provider {
	return slices.Concat(files.Providers(r), git.Providers(r), Providers(r, nil))
}

func reference(t *testing.T, stdin, program string, args ...string) jsonvalue.Value {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(testenv.Reference(t, program), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, _ := cmd.Output() // the exit code tells a verdict
	value, err := jsonvalue.Parse(out)
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, &stderr)
	}
	return value
}

func TestManifestsEqualTheReference(t *testing.T) {
	theirs := map[string]jsonvalue.Value{}
	for _, manifest := range reference(t, "", "openverify", "providers", "list").Items() {
		theirs[manifest.Get("provider_id").Text()] = manifest
	}
	for _, p := range allProviders(nil) {
		if !p.Manifest().Equal(theirs[p.ID]) {
			t.Errorf("\n got %s\nwant %s", p.Manifest(), theirs[p.ID])
		}
	}
}

func TestOutputsEqualTheReference(t *testing.T) {
	withTool(t, "ruff", nil)
	tree := filestest.New(t, allProviders, filestest.Files{
		"a.py": "x = 1\ny = 2\nz = 3\n", "old.py": "1\n2\n3\n4\n", "gone": "g\n", "bin": "\x00", "é \"q\"": "1\n", "type": "t\n", "link": "-> a.py",
	})
	tree.Commit()
	tree.Git("mv", "old.py", "new.py")
	tree.Remove("gone")
	tree.Write(filestest.Files{
		"a.py": "import os\ny = 2\nprint('é😀', q)", "new.py": "1\n2\n3\n4\n5\n", "bin": "\x00\x01", "é \"q\"": "1\r\n2", "type": "-> bin",
		"link": "-> new.py", "d/bad.py": "def (\n", "d/empty": "", "d/cr": "a\rb\n", "intended": "i\n", "rule.yml": printRule,
	})
	tree.Git("add", "--intent-to-add", "intended")
	const tracked, head = `{"mode":"WORKTREE","include_untracked":false}`, `{"cwd":"$ROOT","base":"main"}`
	candidate := tree.Outputs("git_scope", tracked, head).Get("candidate")
	var calls []string
	var ours []jsonvalue.Value
	for _, c := range [][3]string{
		{"read_text", `{}`, `{"file":"link"}`},
		{"read_file", `{}`, `{"file":"$ROOT/bin"}`},
		{"select_files", `{"mode":"glob","glob":"**/[!.]*.py"}`, `{"directory":"."}`},
		{"git_scope", `{"mode":"WORKTREE","include_untracked":true}`, head},
		{"git_scope", `{"mode":"STAGED","include_untracked":false}`, head},
		{"git_scope", `{"mode":"UNSTAGED","include_untracked":false}`, `{"cwd":".","base":""}`},
		{"candidate_unchanged", `{}`, `{"cwd":".","candidate":` + candidate.String() + `}`},
		{"candidate_unchanged", `{}`, `{"cwd":".","candidate":` + candidate.With("head", jsonvalue.String("0")).String() + `}`},
		{"command_check", `{"exit_code":0,"stdout":"x"}`, `{"observation":{"returncode":1,"stdout":"","stderr":""}}`},
		{"ruff", pyflakes, on("d/bad.py", "a.py", "gone", "bin")},
		{"ruff", pyflakes, on("bin")},
		{"astgrep", prints, on("a.py", "bin")},
		{"astgrep", `{"rule_file":"rule.yml"}`, on("a.py")},
	} {
		ours = append(ours, tree.Outputs(c[0], c[1], c[2]))
		calls = append(calls, fmt.Sprintf(`{"name":%q,"config":%s,"input":%s,"outputs":%s}`, c[0], c[1], c[2], ours[len(ours)-1]))
	}
	definition := reference(t, tree.JSON("["+strings.Join(calls, ",")+"]").String(), "python", "testdata/graph.py")
	tree.Write(filestest.Files{"../graph.json": definition.String()})
	record := reference(t, "{}", "openverify", "run", tree.Dir+"/../graph.json", "--inputs=-", "--json", "--concurrency=1", "--root", tree.Dir)
	for i, outputs := range ours {
		theirs := record.Get("nodes").Index(i).At("/observation/outputs")
		tree.Equal(jsonvalue.MustParse(withoutProgram(outputs)), withoutProgram(theirs))
	}
}

// withoutProgram drops from ruff's argv the program's path and the one option
// that the reference lacks.
func withoutProgram(outputs jsonvalue.Value) string {
	text := strings.Replace(outputs.String(), `"--no-cache",`, "", 1)
	return strings.Replace(text, outputs.At("/result/output/observations/argv/0").String()+",", "", 1)
}
