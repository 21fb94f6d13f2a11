package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func scope() provider.Provider {
	findings := capability.Field{Name: "findings", Schema: capability.Array}
	return capability.Standard{
		Name: "scope", Kind: vcp.Derive,
		Inputs: []capability.Field{findings, {Name: "files", Schema: capability.Strings}, {Name: "ranges", Schema: capability.Array}},
		Config: []capability.Field{
			{Name: "mode", Schema: `{"enum":["files","changed_files","directory","changed_spans","ast_ranges"]}`},
			{Name: "directory", Schema: capability.String, Optional: true},
		},
		Outputs: []capability.Field{findings},
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			return provider.Operation{Call: func(_ context.Context, input jsonvalue.Value) (provider.Response, error) {
				kept, err := narrow(config, input)
				if err != nil {
					return provider.Response{}, err
				}
				return provider.Response{Outputs: jsonvalue.Object(jsonvalue.Pair("findings", jsonvalue.Array(kept...)))}, nil
			}}, nil
		},
	}.Provider()
}

// A filter says whether to keep a finding, which is about the file at path.
type filter func(path string, finding jsonvalue.Value) (bool, error)

func narrow(config, input jsonvalue.Value) (kept []jsonvalue.Value, err error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	// The paths that other capabilities give are resolved, and $PWD need not be.
	if cwd, err = filepath.EvalSymlinks(cwd); err != nil {
		return nil, err
	}
	var keep filter
	switch config.Get("mode").Text() {
	case "directory":
		keep, err = inDirectory(cwd, config.Get("directory"))
	case "changed_spans":
		keep, err = inRanges(cwd, input.Get("ranges"), hunkSpan, lineSpan)
	case "ast_ranges":
		keep, err = inRanges(cwd, input.Get("ranges"), exactSpan, exactSpan)
	default:
		keep, err = inFiles(cwd, input.Get("files"))
	}
	if err != nil {
		return nil, err
	}
	for i, finding := range input.Get("findings").Items() {
		path, err := lexical(cwd, finding.Get("file"))
		if err != nil {
			return nil, fmt.Errorf("/findings/%d/file: %w", i, err)
		}
		ok, err := keep(path, finding)
		if err != nil {
			return nil, fmt.Errorf("/findings/%d: %w", i, err)
		}
		if ok {
			kept = append(kept, finding)
		}
	}
	return kept, nil
}

// lexical returns a path in the form in which it is compared. The file need not
// exist, so ".." cannot be given a meaning.
func lexical(cwd string, value jsonvalue.Value) (string, error) {
	path := value.Text()
	if path == "" || strings.ContainsRune(path, 0) {
		return "", errors.New("want a path that is not empty and holds no NUL")
	}
	if slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return "", fmt.Errorf(`the path %q holds ".."`, path)
	}
	return filepath.Clean(roots.Join(cwd, path)), nil
}

func inDirectory(cwd string, directory jsonvalue.Value) (filter, error) {
	dir, err := lexical(cwd, directory)
	if err != nil {
		return nil, fmt.Errorf(`the config "directory": %w`, err)
	}
	return func(path string, _ jsonvalue.Value) (bool, error) {
		_, ok := roots.Below(dir, path)
		return ok, nil
	}, nil
}

func inFiles(cwd string, files jsonvalue.Value) (filter, error) {
	wanted := map[string]bool{}
	for i, file := range files.Items() {
		path, err := lexical(cwd, file)
		if err != nil {
			return nil, fmt.Errorf("/files/%d: %w", i, err)
		}
		wanted[path] = true
	}
	return func(path string, _ jsonvalue.Value) (bool, error) { return wanted[path], nil }, nil
}

func inRanges(cwd string, ranges jsonvalue.Value, ofRange, ofFinding func(*fields) span) (filter, error) {
	spans := map[string][]span{}
	for i, item := range ranges.Items() {
		path, err := lexical(cwd, item.Get("file"))
		if err != nil {
			return nil, fmt.Errorf("/ranges/%d/file: %w", i, err)
		}
		f := fields{of: item}
		if spans[path] = append(spans[path], ofRange(&f)); f.err != nil {
			return nil, fmt.Errorf("/ranges/%d: %w", i, f.err)
		}
	}
	return func(path string, finding jsonvalue.Value) (bool, error) {
		if len(spans[path]) == 0 {
			return false, nil
		}
		// Ruff cannot check a file that does not parse, wherever it notices that.
		if finding.Get("code").Text() == "invalid-syntax" {
			return true, nil
		}
		f := fields{of: finding}
		s := ofFinding(&f)
		return slices.ContainsFunc(spans[path], s.overlaps), f.err
	}, nil
}
