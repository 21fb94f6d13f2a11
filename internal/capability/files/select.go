package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func selectFiles(r *roots.Set) provider.Provider {
	return capability.Standard{
		Name: "select_files", Kind: vcp.Derive,
		Inputs: []capability.Field{{Name: "directory", Schema: capability.String}},
		Config: []capability.Field{
			{Name: "mode", Schema: `{"enum":["files","glob","directory"]}`},
			{Name: "files", Schema: capability.Strings, Optional: true},
			{Name: "glob", Schema: capability.String, Optional: true},
		},
		Outputs: []capability.Field{{Name: "files", Schema: capability.Array}},
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			choose, err := newSelector(r, config)
			return provider.Operation{Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
				dir, err := r.Dir(input.Get("directory").Text())
				if err != nil {
					return provider.Response{}, err
				}
				paths, err := choose(ctx, dir)
				if err != nil {
					return provider.Response{}, err
				}
				for _, path := range paths {
					if !utf8.ValidString(path) {
						return provider.Response{}, fmt.Errorf("the name %q is not UTF-8, so JSON cannot hold it", path)
					}
				}
				slices.Sort(paths)
				return provider.Response{Outputs: jsonvalue.Object(jsonvalue.Pair("files", jsonvalue.Strings(paths...)))}, nil
			}}, err
		},
	}.Provider()
}

// A selector returns the resolved paths of some regular files, given a folder.
type selector func(ctx context.Context, dir string) ([]string, error)

func newSelector(r *roots.Set, config jsonvalue.Value) (selector, error) {
	switch mode := config.Get("mode").Text(); {
	case mode == "files" && !config.Has("files"):
		return nil, errors.New(`mode "files" needs the config "files"`)
	case mode == "files":
		return listed(r, capability.Texts(config.Get("files"))), nil
	case mode == "glob" && config.Has("glob"):
		return globbed(r, config.Get("glob").Text())
	}
	return globbed(r, "**/*")
}

func listed(r *roots.Set, names []string) selector {
	return func(_ context.Context, dir string) (paths []string, err error) {
		for _, name := range names {
			path, info, err := r.Stat(roots.Join(dir, name))
			if err != nil {
				return nil, err
			}
			if !info.Mode().IsRegular() {
				return nil, fmt.Errorf("%q: %w", path, roots.ErrNotFile)
			}
			paths = append(paths, path)
		}
		return paths, nil
	}
}
