package files

import (
	"context"
	"errors"
	"io/fs"

	"github.com/openverify/openverify/internal/roots"
)

func globbed(r *roots.Set, pattern string) (selector, error) {
	steps, err := parseGlob(pattern)
	return func(ctx context.Context, dir string) ([]string, error) {
		w := walk{roots: r, seen: map[visit]bool{}}
		err := w.folder(ctx, dir, steps)
		return w.found, err
	}, err
}

// walk collects the files that a glob matches. A folder that cannot be read is
// an error, since its files would otherwise go unchecked.
type walk struct {
	roots *roots.Set
	seen  map[visit]bool // or each further "**" would multiply the work
	found []string
}

type visit struct {
	dir       string
	stepsLeft int
}

func (w *walk) folder(ctx context.Context, dir string, steps []step) error {
	if ctx.Err() != nil || w.seen[visit{dir, len(steps)}] {
		return context.Cause(ctx)
	}
	w.seen[visit{dir, len(steps)}] = true
	first, rest := steps[0], steps[1:]
	if first.wildcard == nil && first.text != "**" {
		return w.follow(ctx, roots.Join(dir, first.text), rest)
	}
	resolved, entries, err := w.roots.ReadDir(dir)
	if err == nil && first.text == "**" {
		err = w.folder(ctx, dir, rest)
	}
	for _, entry := range entries {
		switch path := roots.Join(dir, entry.Name()); {
		case err != nil:
			return err
		case first.text == "**":
			if entry.IsDir() { // not a link to one, which could loop
				err = w.folder(ctx, path, steps)
			}
		case !first.wildcard.MatchString(entry.Name()):
		case entry.Type()&fs.ModeSymlink != 0, entry.IsDir() && len(rest) > 0:
			err = w.follow(ctx, path, rest)
		case entry.Type().IsRegular() && len(rest) == 0:
			w.found = append(w.found, roots.Join(resolved, entry.Name()))
		}
	}
	return err
}

// follow goes on from a path that matched one step, wherever it leads.
func (w *walk) follow(ctx context.Context, path string, rest []step) error {
	resolved, info, err := w.roots.Stat(path)
	if errors.Is(err, roots.ErrOutside) {
		// A link out of the roots matters only if it is of the kind being sought.
		if target, ok := w.roots.Link(path); ok && (len(rest) > 0 && !target.IsDir() || len(rest) == 0 && !target.IsRegular()) {
			return nil
		}
	}
	switch {
	case roots.Missing(err):
	case err != nil:
		return err
	case len(rest) > 0 && info.IsDir():
		return w.folder(ctx, path, rest)
	case len(rest) == 0 && info.Mode().IsRegular():
		w.found = append(w.found, resolved)
	}
	return nil
}
