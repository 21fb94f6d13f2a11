// Package filestest sets up folders and repositories for tests of the
// capabilities that touch the machine, and calls those capabilities.
package filestest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/process"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// Files maps slash paths to contents. "-> TARGET" stands for a symlink.
type Files = map[string]string

// Tree is a temporary folder that is the only root.
type Tree struct {
	Dir       string
	Providers []provider.Provider
	t         *testing.T
}

// New returns a Tree with the files, and the providers that build makes for it.
func New(t *testing.T, build func(*roots.Set) []provider.Provider, files Files) *Tree {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	dir = filepath.Join(dir, "root") // so that "../x" is a test's own file outside it
	must(t, os.Mkdir(dir, 0o700))
	set, err := roots.Open([]string{dir})
	must(t, err)
	tree := &Tree{Dir: dir, Providers: build(set), t: t}
	tree.Write(files)
	return tree
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write creates or replaces files. In a symlink's target, $ROOT is the folder.
func (tree *Tree) Write(files Files) {
	tree.t.Helper()
	for name, content := range files {
		path := filepath.Join(tree.Dir, name)
		must(tree.t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(tree.t, os.RemoveAll(path))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(tree.t, os.Symlink(strings.ReplaceAll(target, "$ROOT", tree.Dir), path))
		} else {
			must(tree.t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
}

// Remove deletes files.
func (tree *Tree) Remove(names ...string) {
	tree.t.Helper()
	for _, name := range names {
		must(tree.t, os.Remove(filepath.Join(tree.Dir, name)))
	}
}

// Git runs git in the folder, without the user's settings, and returns its output.
func (tree *Tree) Git(args ...string) string {
	tree.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir = tree.Dir
	cmd.Env = append(process.Environ(tree.Dir), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		tree.t.Fatalf("git %s: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Commit commits every file, in a new repository if there is none.
func (tree *Tree) Commit() {
	tree.t.Helper()
	tree.Git("init", "-q", "-b", "main")
	tree.Git("add", "-A")
	tree.Git("commit", "-qm", "commit")
}

// JSON parses a text in which $ROOT stands for the folder.
func (tree *Tree) JSON(text string) jsonvalue.Value {
	return jsonvalue.MustParse(strings.ReplaceAll(text, "$ROOT", strings.Trim(jsonvalue.String(tree.Dir).String(), `"`)))
}

// Call calls a standard capability. The config and input are for [Tree.JSON].
func (tree *Tree) Call(name, config, input string) (jsonvalue.Value, error) {
	tree.t.Helper()
	for _, p := range tree.Providers {
		if c := p.Capabilities[0]; c.ID == "openverify."+name {
			operation, err := c.Prepare(tree.JSON(config))
			if err != nil {
				return jsonvalue.Value{}, err
			}
			response, err := operation.Call(tree.t.Context(), tree.JSON(input))
			return response.Outputs, err
		}
	}
	tree.t.Fatalf("no capability %s", name)
	return jsonvalue.Value{}, nil
}

// Outputs is Call for a call that must succeed.
func (tree *Tree) Outputs(name, config, input string) jsonvalue.Value {
	tree.t.Helper()
	outputs, err := tree.Call(name, config, input)
	if err != nil {
		tree.t.Fatalf("%s %s %.200s: %v", name, config, input, err)
	}
	return outputs
}

// Refuses checks that a call fails with a message that holds want.
func (tree *Tree) Refuses(name, config, input, want string) {
	tree.t.Helper()
	if outputs, err := tree.Call(name, config, input); err == nil || !strings.Contains(err.Error(), want) {
		tree.t.Errorf("%s %s %s: got %.300s, %v; want an error with %q", name, config, input, outputs, err, want)
	}
}

// Equal checks a value against a text for [Tree.JSON].
func (tree *Tree) Equal(got jsonvalue.Value, want string) {
	tree.t.Helper()
	if !got.Equal(tree.JSON(want)) {
		tree.t.Errorf("\n got %.3000s\nwant %.3000s", got, tree.JSON(want))
	}
}
