package roots

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// maxLinks is how many symlinks Linux follows in one path.
const maxLinks = 40

// Errors of [Set.Trace]. They name no path, since it might be outside the roots.
var (
	ErrLoop   = errors.New("its symlinks form a loop")
	ErrHidden = errors.New("it cannot be followed")
)

// Trail is what an operation on a path could touch. Each path in it is absolute,
// and has no symlink among its folders.
type Trail struct {
	End string // what a write would change or create

	// Stops is the symlink that the path itself names, which a removal would act
	// on, and each missing folder that it leaves by "..", which "mkdir -p" would make.
	Stops []string

	// Private is set if End, or a symlink on the way, is outside the roots. End is
	// then not for the eyes of whoever gave the path.
	Private bool
}

// Trace follows a path as the kernel would, to its end even if that is outside
// the roots or does not exist. It opens nothing. A relative path needs exactly
// one root.
func (s *Set) Trace(path string) (Trail, error) {
	path, err := s.absolute(path)
	if err != nil {
		return Trail{}, err
	}
	var t Trail
	var pending []string
	t.End, pending = steps("", path)
	links, missing, named := 0, 0, false // missing counts the last names of End that do not exist
	for len(pending) > 0 {
		name := pending[0]
		pending = pending[1:]
		if name == ".." {
			if missing > 0 {
				t.Stops = append(t.Stops, t.End)
				missing--
			}
			t.End = filepath.Dir(t.End)
			continue
		}
		next := filepath.Join(t.End, name)
		target, err := linkAt(next)
		switch {
		case Missing(err):
			t.End = next
			missing++
		case err != nil:
			return Trail{}, fmt.Errorf("%w: %w", ErrHidden, err)
		case target == "":
			t.End = next
		case links == maxLinks:
			return Trail{}, ErrLoop
		default:
			if len(pending) == 0 && !named {
				t.Stops, named = append(t.Stops, next), true
			}
			links++
			t.Private = t.Private || !s.holds(next)
			start, names := steps(t.End, target)
			t.End, pending = start, append(names, pending...)
		}
	}
	t.Private = t.Private || !s.holds(t.End)
	return t, nil
}

func (s *Set) absolute(path string) (string, error) {
	switch {
	case filepath.IsAbs(path):
	case s == nil || len(s.dirs) == 0:
		return "", fmt.Errorf("%q is relative and there is no root: give an absolute path, or a folder with --root", path)
	case len(s.dirs) > 1:
		return "", fmt.Errorf("%q is relative and there are %d roots: give an absolute path", path, len(s.dirs))
	case rooted(path):
		return "", fmt.Errorf("%q depends on the current drive: give an absolute path", path)
	default:
		path = Join(s.dirs[0], path)
	}
	if runtime.GOOS == "windows" { // which takes ".." out before it looks at the disk
		path = filepath.Clean(path)
	}
	return path, nil
}

// rooted reports whether a path starts with a separator or a drive.
func rooted(path string) bool {
	return filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0])
}

// steps returns the folder where a path starts, as seen from dir, and its names.
func steps(dir, path string) (start string, names []string) {
	volume := filepath.VolumeName(path)
	switch {
	case volume != "":
		dir = volume + string(filepath.Separator)
	case rooted(path):
		dir = filepath.VolumeName(dir) + string(filepath.Separator)
	}
	for name := range strings.SplitSeq(filepath.ToSlash(path[len(volume):]), "/") {
		if name != "" && name != "." {
			names = append(names, name)
		}
	}
	return dir, names
}

// linkAt returns the target of a symlink, or "" for anything else that exists.
func linkAt(path string) (target string, err error) {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // a junction is irregular
		if strings.HasPrefix(path, "/proc/") {
			return "", errors.New("a link in /proc depends on the process that opens it")
		}
		target, err = os.Readlink(path)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return target, err
}

func (s *Set) holds(path string) bool {
	if s == nil {
		return false
	}
	for _, root := range s.dirs {
		if _, ok := Below(root, path); ok {
			return true
		}
	}
	return false
}
