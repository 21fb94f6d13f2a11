package within_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/capability/capabilitytest"
	"github.com/openverify/openverify/internal/capability/files/filestest"
	"github.com/openverify/openverify/internal/capability/within"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

type fixture struct {
	*filestest.Tree
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	build := func(allowed *roots.Set) []provider.Provider { return []provider.Provider{within.Provider(allowed)} }
	return fixture{t: t, Tree: filestest.New(t, build, filestest.Files{
		"src/main.py": "", "tmp/file": "", "tmp/a/b/file": "", "tmpfoo/file": "",
		"tmp/link": "-> ../src", "tmp/absolute": "-> $ROOT/src", "tmp/deep": "-> a/b", "tmp/chain": "-> link",
		"tmp/dangles-out": "-> ../src/new", "tmp/dangles-in": "-> new/file", "tmp/loop": "-> loop",
		"src/into": "-> ../tmp/a", "alias": "-> tmp",
		"tmp/away": "-> ../../secret", "../outer/away": "-> ../secret", "../outer/back": "-> ../root/src",
	})}
}

func (f fixture) call(folders, value string) (jsonvalue.Value, error) {
	return capabilitytest.Call(f.t.Context(), f.Providers[0], f.JSON(`{"in":"/target","folders":`+folders+`}`), f.JSON(`{"target":`+value+`}`))
}

func (f fixture) expect(folders, want string, paths ...string) {
	f.t.Helper()
	for _, path := range paths {
		outputs, err := f.call(folders, jsonvalue.String(path).String())
		if got := capabilitytest.Status(outputs, err); got != want {
			f.t.Errorf("%.80q in %s: got %s, want %s: %s %v", path, folders, got, want, outputs.At("/result/evidence"), err)
		}
	}
}

func TestPaths(t *testing.T) {
	f := newFixture(t)
	for _, folders := range []string{`["tmp"]`, `["build","./tmp/"]`, `["$ROOT/tmp"]`, `["alias"]`} {
		f.expect(folders, "PASS",
			"tmp/file", "./tmp//new/./file", "$ROOT/tmp/new", "src/../tmp/x", "tmp/..x", "tmp/~", "tmp/$id", "tmp/new/../x", "tmp/file/x",
			"tmp/deep", "tmp/deep/../../x", "tmp/dangles-in", "alias/x", "src/into/x", "src/into/../x", "tmp/link/../tmp/x")
		f.expect(folders, "FAIL",
			"tmp/link/main.py", "tmp/link/new/file", "tmp/link", "tmp/link/", "tmp/absolute/x", "tmp/chain/x", "tmp/dangles-out", "tmp/away/x",
			"tmp/link/../x", "tmp/new/../link/x", "tmp/../src/main.py", "tmp/new/../../x", "tmpfoo/file", "/", "../x",
			"tmp", "tmp/", "tmp/.", "tmp/a/..", "alias", "src/into", "src/new/../../tmp/x", "tmp/loop", "tmp/loop/x")
	}
	f.expect(`["."]`, "FAIL", "", "~", "~/x", "~root/x", "$HOME/x", "tmp/a\x00", strings.Repeat("a/", 3000))
	f.expect(`["."]`, "PASS", "./~", "x")
	f.expect(`["build"]`, "PASS", "build/out")
	f.expect(`["../outer"]`, "PASS", "../outer/x")
	f.expect(`["/"]`, "PASS", "tmp/away")
	f.expect(`["tmp"]`, "UNKNOWN", "tmp/"+strings.Repeat("x", 300))
	if _, err := os.Readlink("/proc/self"); err == nil {
		f.expect(`["/"]`, "UNKNOWN", "/proc/self/cwd/x")
	}
}

func TestAFolderThatCannotBeSearched(t *testing.T) {
	f := newFixture(t)
	locked := filepath.Join(f.Dir, "tmp", "a")
	if err := os.Chmod(locked, 0); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Chmod(locked, 0o700) }()
	want := "UNKNOWN"
	if _, err := os.Lstat(filepath.Join(locked, "b")); err == nil {
		want = "PASS" // the superuser can search any folder
	}
	f.expect(`["tmp"]`, want, "tmp/a/b/file")
}

func TestFindingsRevealNothingOutsideTheRoots(t *testing.T) {
	f := newFixture(t)
	outputs, err := f.call(`["tmp","build"]`, `["tmp/x","tmp/link/main.py","tmp/away","../outer/away","../outer/back/x"]`)
	if err != nil {
		t.Fatal(err)
	}
	finding := func(item, message string) string {
		return `{"message":"the path ` + message + ` not under \"tmp\" or \"build\"","structured_data":{"code":"path_outside","pointer":"/target/` + item + `"}}`
	}
	f.Equal(outputs.At("/result/evidence"), "["+strings.Join([]string{
		finding("1", `\"tmp/link/main.py\" leads to \"$ROOT/src/main.py\", which is`),
		finding("2", `\"tmp/away\" is`), finding("3", `\"../outer/away\" is`), finding("4", `\"../outer/back/x\" is`),
	}, ",")+"]")
}

func TestRelativePathsNeedOneRoot(t *testing.T) {
	f := newFixture(t)
	several, err := roots.Open([]string{f.Dir, t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	for _, allowed := range []*roots.Set{nil, several} {
		f.Providers[0] = within.Provider(allowed)
		f.expect(`["$ROOT/tmp"]`, "PASS", "$ROOT/tmp/x")
		f.expect(`["$ROOT/tmp"]`, "FAIL", "$ROOT/tmp/link/x")
		f.expect(`["$ROOT/tmp"]`, "ERROR", "tmp/x")
		f.expect(`["tmp"]`, "ERROR", "$ROOT/tmp/x")
	}
}

func TestErrors(t *testing.T) {
	f := newFixture(t)
	for _, folders := range []string{`[]`, `[""]`, `"tmp"`, `["~/x"]`, `["a\u0000"]`, `["tmp/loop"]`} {
		f.expect(folders, "ERROR", "tmp/x")
	}
	for _, value := range []string{`null`, `1`, `{"path":"tmp/x"}`, `[]`, `["tmp/x",1]`} {
		if outputs, err := f.call(`["tmp"]`, value); err == nil {
			t.Errorf("%s: got %s", value, outputs)
		}
	}
}
