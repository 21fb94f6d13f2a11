package tools

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/openverify/openverify/internal/capability/git"
	"github.com/openverify/openverify/internal/roots"
)

// targets resolves the files that a tool is to check, each once. The paths are
// absolute, so none can be taken for an option.
//
// What git can list as changed but has no content is passed over: a deleted
// file, a submodule, and a symlink to a folder or to nothing. Any other name
// that is not a file under dir is an error.
func targets(ctx context.Context, r *roots.Set, dir string, names []string) (paths []string, err error) {
	var missing []string
	seen := map[string]bool{}
	for _, name := range names {
		given := roots.Join(dir, name)
		path, info, err := r.Stat(given)
		if err != nil || info.IsDir() {
			if target, ok := r.Link(given); ok && !target.IsRegular() {
				continue
			}
		}
		if err != nil && !roots.Missing(err) {
			return nil, err
		}
		relative, ok := roots.Below(dir, path)
		switch {
		case !ok:
			return nil, fmt.Errorf("%q is not under cwd, %q", name, dir)
		case seen[path]:
		case info != nil && info.Mode().IsRegular():
			paths, seen[path] = append(paths, path), true
		case info == nil:
			missing = append(missing, filepath.ToSlash(relative))
		case path == dir || !isSubmodule(r, path):
			return nil, fmt.Errorf("%q is not a file; select_files lists those of a folder", name)
		}
	}
	return paths, requireDeleted(ctx, dir, missing)
}

// refuseBinary refuses source that holds a NUL. Ruff would read it, but git gives
// such a file no hunks, so a later scope would drop all that was found in it.
func refuseBinary(r *roots.Set, paths []string) error {
	for _, path := range paths {
		_, data, err := r.ReadFile(path)
		if err != nil {
			return err
		}
		if slices.Contains(data, 0) {
			return fmt.Errorf("%q holds a NUL byte, so it is not UTF-8 source", path)
		}
	}
	return nil
}

// isSubmodule also holds for an empty folder, as one that is not checked out is.
func isSubmodule(r *roots.Set, path string) bool {
	_, entries, err := r.ReadDir(path)
	return err == nil && (len(entries) == 0 || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }))
}

func requireDeleted(ctx context.Context, dir string, missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	deleted, err := git.Deleted(ctx, dir)
	if err != nil {
		return fmt.Errorf("%q does not exist, and git cannot say whether it was deleted: %w", missing[0], err)
	}
	slices.Sort(deleted)
	for _, name := range missing {
		if _, found := slices.BinarySearch(deleted, name); !found {
			return fmt.Errorf("%q does not exist, and git does not list it as deleted", name)
		}
	}
	return nil
}
