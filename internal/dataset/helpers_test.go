package dataset

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

// inputs declares each of NAME, NAME:TYPE or NAME:{SCHEMA}. NAME? is optional.
func inputs(specs ...string) []Input {
	var declared []Input
	for _, spec := range specs {
		name, schema, typed := strings.Cut(spec, ":")
		if !typed {
			schema = "string"
		}
		if schema[0] != '{' {
			schema = fmt.Sprintf(`{"type":%q}`, schema)
		}
		name, optional := strings.CutSuffix(name, "?")
		declared = append(declared, Input{Name: name, Schema: jsonvalue.MustParse(schema), Required: !optional})
	}
	return declared
}

// transcript reads a dataset, and writes a line for each row, notice and fault.
func transcript(names []string, o Options) string {
	var lines []string
	if o.Inputs == nil {
		o.Inputs = inputs("text")
	}
	o.Notice = func(message string) { lines = append(lines, "notice: "+message) }
	r, err := Open(names, o)
	if err == nil {
		defer r.Close()
	}
	for err == nil {
		var row Row
		if row, err = r.Next(); err == nil && row.Err != nil {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(row.ID, " error: ", row.Err)))
		} else if err == nil {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(row.ID, " ", row.Inputs)))
		}
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "fatal: "+err.Error())
	}
	return strings.Join(lines, "\n")
}

// inFolder moves to a new folder that holds the files.
func inFolder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	if want := strings.Join(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// An example is the content of one file, and the transcript of reading it.
type example struct {
	name, data string
	options    Options
	want       []string
}

func is(name, data string, o Options, want ...string) example { return example{name, data, o, want} }

func with(specs ...string) Options { return Options{Inputs: inputs(specs...)} }

func runExamples(t *testing.T, file string, examples ...example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			inFolder(t, map[string]string{file: e.data})
			expect(t, strings.ReplaceAll(transcript([]string{file}, e.options), ": "+file+": ", ": "), e.want...)
		})
	}
}
