package roots

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// MaxFile is the size of the largest file that [Set.ReadFile] reads.
const MaxFile = 64 << 20

// ErrNotFile is wrapped by the error for opening a folder, pipe or device.
var ErrNotFile = errors.New("not a regular file")

// Missing reports whether err says that a path does not exist, which includes
// one that runs through a file.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// within resolves path and calls do on it inside its root.
func within[T any](s *Set, path string, do func(*os.Root, string) (T, error)) (resolved string, result T, err error) {
	dir, name, err := s.locate(path)
	if err != nil {
		return "", result, err
	}
	resolved = filepath.Join(dir, name)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return resolved, result, about(dir, err)
	}
	defer root.Close()
	if result, err = do(root, name); err != nil {
		// All other links were resolved, so this one dangles or loops.
		if _, notLink := root.Readlink(name); notLink == nil && !errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("a broken symlink: %w", fs.ErrNotExist)
		}
		return resolved, result, about(resolved, err)
	}
	return resolved, result, nil
}

// Stat returns the resolved path and what is there. The path is returned even
// when nothing is.
func (s *Set) Stat(path string) (resolved string, info fs.FileInfo, err error) {
	return within(s, path, (*os.Root).Stat)
}

// Link reports whether an absolute path is itself a symlink in a root, and the
// type of what it leads to, even outside the roots, so that a caller can tell
// whether the link matters. The type of a broken link is [fs.ModeSymlink].
func (s *Set) Link(path string) (target fs.FileMode, ok bool) {
	dir, last := filepath.Split(path)
	_, _, err := within(s, dir, func(root *os.Root, name string) (string, error) {
		return root.Readlink(filepath.Join(name, last))
	})
	if err != nil {
		return 0, false
	}
	info, err := os.Stat(path)
	if err != nil {
		return fs.ModeSymlink, !errors.Is(err, fs.ErrPermission)
	}
	return info.Mode().Type(), true
}

// Dir returns the resolved path of a folder that exists.
func (s *Set) Dir(path string) (string, error) {
	resolved, info, err := s.Stat(path)
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%q is not a folder", resolved)
	}
	return resolved, err
}

// ReadDir returns the resolved path of a folder and its entries, sorted by name.
func (s *Set) ReadDir(path string) (resolved string, entries []fs.DirEntry, err error) {
	return within(s, path, func(root *os.Root, name string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), filepath.ToSlash(name))
	})
}

// OpenFile opens a regular file for reading and returns its resolved path.
func (s *Set) OpenFile(path string) (resolved string, f *os.File, err error) {
	return within(s, path, func(root *os.Root, name string) (*os.File, error) {
		// Without O_NONBLOCK, opening a named pipe waits for a writer.
		f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return nil, err
		}
		if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
			f.Close()
			return nil, ErrNotFile
		}
		return f, nil
	})
}

// ReadFile returns the resolved path and the content of a regular file of at
// most [MaxFile] bytes.
func (s *Set) ReadFile(path string) (resolved string, data []byte, err error) {
	resolved, f, err := s.OpenFile(path)
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	var content bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Size() <= MaxFile {
		content.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(f, MaxFile+1)); err != nil {
		return "", nil, about(resolved, err)
	}
	if content.Len() > MaxFile {
		return "", nil, fmt.Errorf("%q is larger than %d MiB", resolved, MaxFile>>20)
	}
	return resolved, content.Bytes(), nil
}
