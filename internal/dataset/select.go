package dataset

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/internal/textfile"
)

const (
	formatCSV   = "csv"
	formatTSV   = "tsv"
	formatJSONL = "jsonl"
	formatJSON  = "json"
	formatFiles = "files"
)

// formatOf returns the format that a name shows, or "".
func formatOf(path string) string {
	switch filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")) {
	case ".csv":
		return formatCSV
	case ".tsv", ".tab":
		return formatTSV
	case ".jsonl", ".ndjson", ".jsonlines":
		return formatJSONL
	case ".json":
		return formatJSON
	case ".md", ".markdown", ".mdx", ".rst", ".adoc", ".html", ".htm", ".xml", ".yaml", ".yml", ".toml":
		return formatFiles
	}
	return ""
}

// selection is the files of a dataset. It depends on their names alone, so that
// a digest does not depend on the definition.
type selection struct {
	name      string   // for messages
	paths     []string // sorted; at least one
	folders   []string // named beside them, as a shell does for *
	size      int64    // 0 if not known
	documents bool     // each file is a row
}

func selectFiles(names []string, format string, stdin io.Reader) (*selection, error) {
	formats := []string{formatCSV, formatTSV, formatJSONL, formatJSON, formatFiles}
	switch {
	case format != "" && !slices.Contains(formats, format):
		return nil, fmt.Errorf("--data-format is csv, tsv, jsonl, json or files, not %q%s", format, suggest.Hint(format, formats))
	case len(names) == 0:
		return nil, errors.New("name a file, a glob, or - for standard input")
	}
	s, set := &selection{name: names[0]}, len(names) > 1
	if set {
		s.name += " and the other files"
	}
	for _, name := range names {
		info, err := stat(name, stdin)
		switch {
		case name == textfile.Stdin && stdin == nil:
			return nil, errors.New("there is no standard input to read")
		case name == textfile.Stdin, err == nil && !info.IsDir():
			s.paths = append(s.paths, name)
		case err == nil:
			s.folders = append(s.folders, name)
		case len(names) > 1 && exists(name): // a broken link, which is its row's error
			s.paths = append(s.paths, name)
		case strings.ContainsAny(name, "*?[{"):
			matches, err := glob(name)
			if err != nil {
				return nil, err
			}
			s.paths, set = append(s.paths, matches...), true
		default:
			return nil, fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
		}
	}
	if len(s.paths) == 0 {
		return nil, fmt.Errorf("%s is a folder; name its files with a glob in quotes, such as '%s'", names[0], filepath.Join(names[0], "**", "*.md"))
	}
	slices.Sort(s.paths)
	s.paths = slices.Compact(s.paths)
	s.measure(stdin)
	if format != "" {
		s.documents = format == formatFiles
		return s, nil
	}
	return s, s.classify(set)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRegular(path string) bool {
	info, err := stat(path, nil)
	return err == nil && info.Mode().IsRegular()
}

func stat(path string, stdin io.Reader) (fs.FileInfo, error) {
	if path != textfile.Stdin {
		return os.Stat(path)
	}
	if file, ok := stdin.(*os.File); ok {
		return file.Stat()
	}
	return nil, fs.ErrNotExist
}

// glob keeps a match that cannot be examined, to be its row's error. It leaves
// out pipes and devices, which could be read for ever.
func glob(pattern string) ([]string, error) {
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFailOnIOErrors(), doublestar.WithNoFollow())
	if err != nil {
		return nil, fmt.Errorf("cannot expand %s: %w", pattern, err)
	}
	matches = slices.DeleteFunc(matches, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.Mode().IsRegular()
	})
	if len(matches) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	if i := slices.Index(matches, textfile.Stdin); i >= 0 {
		matches[i] = "./" + textfile.Stdin
	}
	return matches, nil
}

func (s *selection) measure(stdin io.Reader) {
	for _, path := range s.paths {
		switch info, err := stat(path, stdin); {
		case err == nil && info.Mode().IsRegular():
			s.size += info.Size()
		case err == nil, path == textfile.Stdin:
			s.size = 0
			return
		}
	}
}

// classify decides between tables and documents. A table that was checked as
// one document would pass a check that only one of its rows meets.
func (s *selection) classify(set bool) error {
	if !set {
		s.documents = formatOf(s.paths[0]) == formatFiles
		return nil
	}
	var table, other string
	for _, path := range slices.Backward(s.paths) {
		switch format := formatOf(path); {
		case format == formatCSV, format == formatTSV, format == formatJSONL:
			table = path
		case format == "" && isPipe(path), path == textfile.Stdin:
			table = path
		default:
			other = path
		}
	}
	if table != "" && other != "" {
		return fmt.Errorf("%s is a table and %s may not be; name only one kind, or give --data-format files to check each file as one row", displayName(table), other)
	}
	s.documents = table == ""
	return nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}
