//go:build unix

package roots_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/openverify/openverify/internal/capability/files/filestest"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/provider"
)

func tree(t *testing.T) (dir string, set *roots.Set) {
	dir = filestest.New(t, func(r *roots.Set) []provider.Provider { set = r; return nil }, filestest.Files{
		"a": "top", "sub/a": "sub", "sub/deep/a": "deep", "../secret": "s", "../root2/b": "other",
		"absolute": "-> $ROOT/a", "deep": "-> sub/deep", "round": "-> ../root/a", "../alias": "-> root",
		"out": "-> ../secret", "up": "-> ..", "across": "-> ../root2/b", "dangling": "-> /no/such", "loop": "-> loop",
	}).Dir
	return dir, set
}

func TestPathsThatEndInside(t *testing.T) {
	dir, set := tree(t)
	for path, want := range map[string]string{
		"a": "top", dir + "/a": "top", "absolute": "top", "round": "top", "../alias/a": "top",
		"deep/../a": "sub", "missing/../absolute": "top",
	} {
		if _, data, err := set.ReadFile(path); err != nil || string(data) != want {
			t.Errorf("%s: got %q, %v", path, data, err)
		}
	}
}

func TestPathsThatLeave(t *testing.T) {
	dir, set := tree(t)
	for _, path := range []string{"../secret", "../missing", "out", "up/secret", "up/missing", "missing/../out", "across", dir + "2/b"} {
		if _, _, err := set.ReadFile(path); !errors.Is(err, roots.ErrOutside) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	dir, set := tree(t)
	if err := errors.Join(syscall.Mkfifo(dir+"/pipe", 0o600), os.Truncate(dir+"/sub/a", roots.MaxFile+1)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"pipe": "not a regular file", "sub": "not a regular file", "": "not a regular file", "a\x00": "NUL",
		"sub/a": "larger than 64 MiB", "missing": "no such file", "dangling": "broken symlink", "loop": "broken symlink",
	} {
		if _, _, err := set.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", path, err)
		}
	}
}

func TestNoneOneOrSeveralRoots(t *testing.T) {
	dir, _ := tree(t)
	for _, c := range []struct {
		dirs       []string
		path, want string
	}{
		{nil, dir + "/a", "--root"},
		{[]string{dir + "/missing"}, "a", "no such file"},
		{[]string{dir + "/a"}, "a", "not a folder"},
		{[]string{dir, dir + "/../alias"}, "a", ""},
		{[]string{dir, dir + "2"}, "a", "absolute path"},
		{[]string{dir, dir + "2"}, dir + "/across", ""},
	} {
		set, err := roots.Open(c.dirs)
		if err == nil {
			_, _, err = set.ReadFile(c.path)
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v", c, err)
		}
	}
	if _, _, err := (*roots.Set)(nil).ReadFile(dir + "/a"); !errors.Is(err, roots.ErrOutside) {
		t.Errorf("a nil set: got %v", err)
	}
}
