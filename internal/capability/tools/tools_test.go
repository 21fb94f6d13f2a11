package tools

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/capability/files/filestest"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

const (
	pyflakes  = `{"select":["F"]}`
	prints    = `{"language":"python","pattern":"print($$$A)"}`
	printRule = "id: no-print\nlanguage: python\nseverity: error\nrule:\n  pattern: print($$$A)\n"
)

func noCommands(r *roots.Set) []provider.Provider { return Providers(r, nil) }

// withTool returns a tree, and puts the program on PATH.
func withTool(t *testing.T, program string, content filestest.Files) *filestest.Tree {
	t.Setenv("PATH", filepath.Dir(testenv.Reference(t, program))+string(os.PathListSeparator)+os.Getenv("PATH"))
	return filestest.New(t, noCommands, content)
}

func on(names ...string) string {
	return `{"cwd":".","files":` + jsonvalue.Strings(names...).String() + `}`
}

// keepsTree fails the test if it ends with other files than it has now.
func keepsTree(t *testing.T, dir string) {
	list := func() (state []string) {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			state = append(state, path, string(data))
			return nil
		})
		return state
	}
	before := list()
	t.Cleanup(func() {
		if after := list(); !slices.Equal(before, after) {
			t.Errorf("the tree changed: %.60q", after)
		}
	})
}

func TestRuff(t *testing.T) {
	tree := withTool(t, "ruff", filestest.Files{
		"@a.py": "import os\n", "--fix.pyi": "é = y\n", "clean.py": "", "notes.md": "import os\n", "latin.py": "# \xe9\n", "nul.py": "#\x00\n",
		"ruff.toml": "fix = true\nforce-exclude = true\nexclude = ['*']\n", ".ignore": "*\n",
	})
	keepsTree(t, tree.Dir)
	t.Setenv("RUFF_OUTPUT_FILE", "findings.json")
	out := tree.Outputs("ruff", pyflakes, on("@a.py", "--fix.pyi", "notes.md", "$ROOT/@a.py"))
	tree.Equal(out.Get("findings"), `[
		{"file":"--fix.pyi","line":1,"column":5,"end_line":1,"end_column":6,"code":"F821","message":"Undefined name \u0060y\u0060"},
		{"file":"@a.py","line":1,"column":8,"end_line":1,"end_column":10,"code":"F401","message":"\u0060os\u0060 imported but unused"}]`)
	tree.Equal(out.At("/result/verdict"), `"FAIL"`)
	tree.Equal(tree.Outputs("ruff", pyflakes, on("clean.py")).At("/result/verdict"), `"PASS"`)
	tree.Refuses("ruff", pyflakes, on("latin.py"), "UTF-8")
	tree.Refuses("ruff", pyflakes, on("nul.py"), "NUL")
	for config, want := range map[string]string{`[]`: "empty", `["--fix"]`: "letters and digits", `["ZZZ9"]`: "ZZZ9", `["E30"]`: "no effect"} {
		tree.Refuses("ruff", `{"select":`+config+`}`, on("clean.py"), want)
	}
}

func TestManyFilesAreBatched(t *testing.T) {
	content, names := filestest.Files{}, []string{}
	for i := range 300 {
		names = append(names, fmt.Sprintf("%0200d.py", i))
		content[names[i]] = "x = 1\n"
	}
	content[names[0]], content[names[299]] = "print(y)\n", "print(y)\n"
	tree := withTool(t, "ruff", content)
	for name, config := range map[string]string{"ruff": pyflakes, "astgrep": prints} {
		if found := tree.Outputs(name, config, on(names...)).Get("findings"); found.Len() != 2 || found.At("/1/file").Text() != names[299] {
			t.Errorf("%s: got %s", name, found)
		}
	}
}

func TestFilesWithNoContent(t *testing.T) {
	tree := withTool(t, "ast-grep", filestest.Files{
		"sub/gone.py": "", "sub/removed.py": "x", "sub/kept.py": "", "top.py": "", "dangling.py": "-> none", "folder": "-> sub",
		"../secret.py": "", "out.py": "-> ../secret.py", "venv": "-> ..",
	})
	tree.Refuses("ruff", pyflakes, on("typo.py"), "does not exist")
	tree.Commit()
	tree.Git("init", "-q", "module")
	tree.Git("rm", "-q", "sub/removed.py")
	tree.Remove("sub/gone.py")
	for name, config := range map[string]string{"ruff": pyflakes, "astgrep": prints} {
		tree.Equal(tree.Outputs(name, config, on("sub/gone.py", "sub/removed.py", "dangling.py", "folder", "venv", "module")).Get("findings"), `[]`)
		tree.Equal(tree.Outputs(name, config, `{"cwd":"sub","files":["gone.py","removed.py"]}`).Get("findings"), `[]`)
		tree.Refuses(name, config, `{"cwd":"sub","files":["../top.py"]}`, "not under cwd")
		for file, want := range map[string]string{"typo.py": "does not exist", "sub": "not a file", ".": "not a file", "out.py": "outside"} {
			tree.Refuses(name, config, on(file), want)
		}
	}
}

func TestAstgrep(t *testing.T) {
	tree := withTool(t, "ast-grep", filestest.Files{
		"-U.py": "é = print(1,\n  2)\n", "empty.py": "", "ERROR: a.py": "x = -1\n", "notes.md": "print(1)\n", "latin.py": "print(1) # \xe9\n",
		".ignore": "*\n", "sgconfig.yml": "ruleDirs: []\nlanguageGlobs: {html: ['*.py']}\n",
		"rule.yml": printRule + "fix: pass\n", "off.yml": strings.Replace(printRule, "error", "off", 1), "../rule.yml": printRule,
	})
	keepsTree(t, tree.Dir)
	for config, code := range map[string]string{prints: "ast_pattern", `{"rule_file":"rule.yml"}`: "no-print"} {
		tree.Equal(tree.Outputs("astgrep", config, on("-U.py", "empty.py", "notes.md", "ERROR: a.py")).Get("findings"),
			`[{"file":"-U.py","line":1,"column":5,"end_line":2,"end_column":5,"code":"`+code+`","text":"print(1,\n  2)"}]`)
		tree.Equal(tree.Outputs("astgrep", config, on("ERROR: a.py")).Get("findings"), `[]`)
		tree.Refuses("astgrep", config, on("latin.py"), "skipped")
	}
	tree.Equal(tree.Outputs("astgrep", `{"language":"python","pattern":"-$A"}`, on("ERROR: a.py")).At("/findings/0/text"), `"-1"`)
	for config, want := range map[string]string{
		`{}`:                                   "pattern",
		`{"language":"-U","pattern":"x"}`:      "letters and digits",
		`{"language":"klingon","pattern":"x"}`: "klingon",
		`{"language":"python","pattern":"print((("}`: "does not parse",
		`{"rule_file":"rule.yml","pattern":"x"}`:     "alone",
		`{"rule_file":"../rule.yml"}`:                "outside",
		`{"rule_file":"off.yml"}`:                    "no rule",
		`{"rule_file":"notes.md"}`:                   "exited",
	} {
		tree.Refuses("astgrep", config, on("-U.py"), want)
	}
}

func TestAstgrepSearchesAFileThatItFindsTooLarge(t *testing.T) {
	tree := withTool(t, "ast-grep", filestest.Files{
		"big.py":  "'''" + strings.Repeat("a line of twenty b.\n", 250_000) + "'''\nprint(1)\n",
		"one.yml": printRule, "two.yml": "id: js\nlanguage: js\nrule: {pattern: x}\n---\n" + printRule,
	})
	for _, config := range []string{prints, `{"rule_file":"one.yml"}`} {
		found := tree.Outputs("astgrep", config, on("big.py")).At("/findings/0")
		tree.Equal(jsonvalue.Array(found.Get("file"), found.Get("line")), `["big.py",250002]`)
	}
	tree.Refuses("astgrep", `{"rule_file":"two.yml"}`, on("big.py"), "fileTooLarge")
}

func TestPytest(t *testing.T) {
	tree := withTool(t, "pytest", filestest.Files{
		"test_a.py": `import os, pytest
def test_good(cache): assert "GIT_INDEX_FILE" not in os.environ
def test_bad(): assert 0
def test_skipped(): pytest.skip("<testcase ")
`,
		"@exit.py": "import os\ndef test_exit(): os._exit(0)\n", "none/notes.md": "", "../test_out.py": "",
	})
	keepsTree(t, tree.Dir)
	t.Setenv("GIT_INDEX_FILE", "index")
	const here = `{"cwd":"."}`
	tree.Equal(tree.Outputs("pytest", `{}`, here).At("/result/output/findings/0/code"), `"tests_failed"`)
	tree.Equal(tree.Outputs("pytest", `{"tests":["test_a.py::test_good"]}`, here).At("/result/verdict"), `"PASS"`)
	for test, want := range map[string]string{
		"test_a.py::test_skipped": "no test ran", "@exit.py": "did not run to their end", "none": "code 5",
		"--version": "not a path", "../test_out.py": "outside", "typo.py": "typo.py",
	} {
		tree.Refuses("pytest", `{"tests":["`+test+`"]}`, here, want)
	}
	t.Setenv("PYTEST_ADDOPTS", "-qq")
	tree.Equal(tree.Outputs("pytest", `{"tests":["test_a.py::test_good"]}`, here).At("/result/verdict"), `"PASS"`)
	t.Setenv("PYTEST_ADDOPTS", "--setup-only")
	tree.Refuses("pytest", `{"tests":["test_a.py::test_bad"]}`, here, "no test ran")
}

func TestMissingTool(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	tree := filestest.New(t, noCommands, nil)
	tree.Refuses("ruff", pyflakes, on(), "pip install ruff")
	tree.Refuses("astgrep", prints, on(), "pip install ast-grep-cli")
	tree.Refuses("pytest", `{}`, `{"cwd":"."}`, "pip install pytest")
}
