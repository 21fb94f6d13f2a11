package app

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/openverify/openverify/internal/config"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/textfile"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// Inputs are the inputs of a run, with where each came from.
type Inputs struct {
	Value jsonvalue.Value

	file   textfile.File     // holds those that were not assigned
	origin map[string]origin // of those that were
}

type origin struct {
	file   textfile.File // zero for a value on the command line
	asJSON bool
}

// ReadInputs reads the JSON object in the named file, if name is not "", and
// then applies assignments of the forms NAME=VALUE and NAME=@FILE.
func ReadInputs(d *protocol.Definition, name string, assignments []string, stdin io.Reader) (*Inputs, error) {
	in := &Inputs{Value: jsonvalue.Object(), origin: map[string]origin{}}
	if name != "" {
		var err error
		if in.file, in.Value, err = textfile.ReadJSON(name, stdin); err != nil {
			return nil, err
		}
		if kind := in.Value.Kind(); kind != jsonvalue.KindObject {
			return nil, in.file.Blame(&vcp.Error{Code: config.CodeHost, Message: "the inputs must be a JSON object, from name to value; found " + jsonschema.Brief(in.Value)})
		}
	}
	for _, assignment := range assignments {
		name, text, _ := strings.Cut(assignment, "=")
		if _, repeated := in.origin[name]; repeated {
			return nil, badInput(name, "it is given twice")
		}
		if err := in.assign(name, text, schemaOf(d, name), stdin); err != nil {
			return nil, err
		}
	}
	for name := range in.Value.Members() {
		if strings.HasPrefix(name, protocol.HostInputPrefix) {
			return nil, badInput(name, "only openverify itself may set it")
		}
	}
	return in, nil
}

// FileOf returns the file that an assignment reads, if it reads one.
func FileOf(assignment string) (name string, ok bool) {
	_, text, _ := strings.Cut(assignment, "=")
	return fileIn(text)
}

func fileIn(text string) (name string, ok bool) {
	name, ok = strings.CutPrefix(text, "@")
	return name, ok && !strings.HasPrefix(name, "@")
}

func badInput(name, message string) error {
	return &vcp.Error{Code: vcp.CodeRunInput, Path: jsonvalue.Pointer(name), Message: fmt.Sprintf("the input %q: %s", name, message)}
}

// schemaOf returns the schema of a run input. One that is not declared is read
// as a string, and then refused by the run.
func schemaOf(d *protocol.Definition, name string) jsonvalue.Value {
	for _, input := range d.RunInputs {
		if input.Name == name {
			return input.Schema.Document()
		}
	}
	return jsonvalue.MustParse(`{"type":"string"}`)
}

// assign goes by the input's declared type. If that allows a string, the text
// is the value, and if not, it is JSON. With no declared type it is JSON if it
// parses, and it must parse if it looks like JSON: a broken document that was
// taken for a string would pass most schemas.
func (in *Inputs) assign(name, text string, schema jsonvalue.Value, stdin io.Reader) error {
	var from origin
	if path, ok := fileIn(text); ok {
		var err error
		if from.file, err = textfile.ReadText(path, stdin); err != nil {
			return recodeAsInput(err, name)
		}
		text = string(from.file.Data)
	} else if text = strings.TrimPrefix(text, "@"); !utf8.ValidString(text) {
		return badInput(name, "it is not UTF-8")
	}

	value := jsonvalue.String(text)
	typed := schema.Has("type")
	if !typed || !jsonschema.TypesOf(schema).Allow(value) {
		start := strings.TrimSpace(text)
		mustParse := typed || strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") || strings.EqualFold(filepath.Ext(from.file.Name), ".json")
		parsed, err := jsonvalue.Parse([]byte(text))
		switch {
		case err == nil:
			value, from.asJSON = parsed, true
		case mustParse && from.file.Data != nil:
			_, err = from.file.JSON()
			return err
		case mustParse:
			return badInput(name, fmt.Sprintf("it must be written as JSON%s: %v", example(schema), err))
		}
	}
	in.Value, in.origin[name] = in.Value.With(name, value), from
	return nil
}

func example(schema jsonvalue.Value) string {
	return map[string]string{
		"array": `, such as '["a", "b"]'`, "object": `, such as '{"key": 1}'`,
		"number": ", such as 21.5", "integer": ", such as 21", "boolean": ", true or false",
	}[schema.Get("type").Text()]
}

func recodeAsInput(err error, name string) error {
	if blamed, ok := errors.AsType[*textfile.Error](err); ok && blamed.Refusal.Code == vcp.CodeProtocolJSON {
		blamed.Refusal.Code, blamed.Refusal.Path = vcp.CodeRunInput, jsonvalue.Pointer(name)
	}
	return err
}

// Blame ties a run's refusal of its inputs to the file that the input came from.
func (in *Inputs) Blame(err error) error {
	refusal, ok := errors.AsType[*vcp.Error](err)
	if !ok || refusal.Code != vcp.CodeRunInput {
		return err
	}
	keys, _ := jsonvalue.SplitPointer(refusal.Path)
	if len(keys) == 0 {
		if in.file.Data == nil {
			refusal.Message += "; give it with --input NAME=VALUE, --input NAME=@FILE or --inputs FILE"
		}
		return in.file.Blame(err)
	}
	from, assigned := in.origin[keys[0]]
	switch {
	case !assigned:
		return in.file.Blame(err)
	case from.asJSON && from.file.Data != nil:
		refusal.Line, refusal.Column = jsonvalue.Locate(from.file.Data, jsonvalue.Pointer(keys[1:]...))
		return from.file.Blame(err)
	}
	return err
}

// FileName returns the file whose whole text is the input with a name, or "".
func (in *Inputs) FileName(input string) string {
	if from := in.origin[input]; !from.asJSON {
		return from.file.Name
	}
	return ""
}

// OnlyFile returns the path of the file that is the run's one input, as a batch
// over files would name it, or "".
func (in *Inputs) OnlyFile() string {
	for _, from := range in.origin {
		if info, err := os.Lstat(from.file.Name); in.Value.Len() == 1 && err == nil && info.Mode().IsRegular() {
			return filepath.ToSlash(filepath.Clean(from.file.Name))
		}
	}
	return ""
}
