// Package within holds the path_within check: a path lies under one of some
// folders once symlinks are resolved. It reads no file's content.
package within

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// maxPath is the length of the longest path that Linux accepts.
const maxPath = 4095

// Provider returns the provider of path_within. Relative paths and folders start
// at the one root of allowed.
func Provider(allowed *roots.Set) provider.Provider {
	return capability.Check{
		Name:   "path_within",
		Config: []capability.Field{{Name: "folders", Schema: `{"type":"array","minItems":1,"items":{"type":"string","minLength":1}}`}},
		Prepare: func(config jsonvalue.Value) (capability.Judge, error) {
			c := check{allowed: allowed, folders: capability.Texts(config.Get("folders"))}
			for _, folder := range c.folders {
				if fault := malformed(folder); fault != "" {
					return capability.Judge{}, fmt.Errorf("the folder %q %s", folder, fault)
				}
			}
			return capability.Judge{Call: c.call}, nil
		},
	}.Provider()
}

type check struct {
	allowed *roots.Set
	folders []string // as written
}

// malformed says why a text names no one place, or returns "".
func malformed(path string) string {
	switch {
	case path == "":
		return "is empty"
	case len(path) > maxPath:
		return fmt.Sprintf("is longer than %d bytes", maxPath)
	case strings.ContainsRune(path, 0):
		return "holds a NUL"
	case path[0] == '~' || path[0] == '$':
		return fmt.Sprintf("starts with %q, which a shell would expand: write it in full", path[:1])
	}
	return ""
}

func (c check) call(ctx context.Context, value jsonvalue.Value, r *capability.Report) error {
	// Folders are resolved for each call, since they may be made or moved between two.
	folders := make([]string, len(c.folders))
	for i, folder := range c.folders {
		trail, err := c.allowed.Trace(folder)
		if err != nil {
			return fmt.Errorf("the folder %q: %w", folder, err)
		}
		folders[i] = trail.End
	}
	if value.Kind() == jsonvalue.KindString {
		return c.judge(folders, value.Text(), "", r)
	}
	if value.Index(0).IsZero() {
		return fmt.Errorf("expected a path or a non-empty list of paths, not %s", jsonschema.Brief(value))
	}
	for i, item := range value.Items() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if item.Kind() != jsonvalue.KindString {
			return fmt.Errorf("item %d must be a path, not %s", i, jsonschema.Brief(item))
		}
		if err := c.judge(folders, item.Text(), "/"+strconv.Itoa(i), r); err != nil {
			return err
		}
	}
	return nil
}

func (c check) judge(folders []string, path, pointer string, r *capability.Report) error {
	finding := func(code, format string, args ...any) capability.Finding {
		return capability.Finding{Code: code, Pointer: pointer, Message: fmt.Sprintf("the path %.200q ", path) + fmt.Sprintf(format, args...)}
	}
	if fault := malformed(path); fault != "" {
		r.Fail(finding("bad_path", "%s", fault))
		return nil
	}
	outside := func(place string) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool {
			name, ok := roots.Below(folder, place)
			return ok && name != "."
		})
	}
	switch trail, err := c.allowed.Trace(path); {
	case errors.Is(err, roots.ErrLoop):
		r.Fail(finding("bad_path", "leads nowhere: %v", err))
	case errors.Is(err, roots.ErrHidden):
		r.Doubt(finding("unresolved_path", "may lead anywhere, as %v", err))
	case err != nil:
		return err
	case outside(trail.End) && slices.Contains(folders, trail.End):
		r.Fail(finding("path_outside", "is the folder itself, and only what is under it is allowed"))
	case outside(trail.End) && (trail.Private || strings.HasSuffix(trail.End, path)):
		r.Fail(finding("path_outside", "is not under %s", c.choices()))
	case outside(trail.End):
		r.Fail(finding("path_outside", "leads to %q, which is not under %s", trail.End, c.choices()))
	case slices.ContainsFunc(trail.Stops, outside):
		r.Fail(finding("path_outside", "names a symlink or a new folder that is not itself under %s", c.choices()))
	}
	return nil
}

func (c check) choices() string {
	quoted := make([]string, len(c.folders))
	for i, folder := range c.folders {
		quoted[i] = strconv.Quote(folder)
	}
	return strings.Join(quoted, " or ")
}
