package checkfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// expand spells out the checks whose outcome is fixed, so that a table can read
// like the rule that it states.
var expand = strings.NewReplacer(
	"PASSES", "expr: 'true'", "FAILS", "expr: 'false'",
	"CANNOT_TELL", "uses: com.example.stub, config: {say: unknown}", "BREAKS", "uses: com.example.stub, config: {say: error}",
	"SCORES ", "uses: com.example.stub, config: {say: score}, with: {score: ",
).Replace

// stub answers as its config says. "flaky" breaks twice and then passes.
func stub() provider.Provider {
	prepare := func(config jsonvalue.Value) (provider.Operation, error) {
		var calls atomic.Int64
		return provider.Operation{Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
			result := provider.Pass()
			switch say := config.Get("say").Text(); {
			case say == "error", say == "flaky" && calls.Add(1) < 3:
				spent := vcp.Usage{"calls": {Kind: "EXACT", Unit: "call", Value: new(1.0)}}
				return provider.Response{Usage: spent}, errors.New("it broke")
			case say == "hang":
				<-ctx.Done()
				return provider.Response{}, ctx.Err()
			case say == "unknown":
				result = provider.Unknown("it cannot tell")
			case say == "score":
				score, _ := input.Get("score").Float()
				result = provider.Score(score)
			case say == "fail":
				result = provider.Fail(fmt.Sprint("call ", calls.Add(1)))
			}
			value, err := vcp.ToValue(result)
			return provider.Response{Outputs: jsonvalue.Object(jsonvalue.Pair("result", value))}, err
		}}, nil
	}
	return provider.Provider{ID: "com.example.stub", Version: "1", Capabilities: []provider.Capability{{ID: "com.example.stub", Version: "1", Prepare: prepare}}}
}

// A project is a folder with some files, and a runtime rooted there.
type project struct {
	*openverify.Runtime
	dir string
}

func newProject(t testing.TB) project {
	dir := filepath.Join(t.TempDir(), "project")
	for name, text := range map[string]string{
		"src/main.py":         "print('TODO')\n",
		"tmp/keep":            "",
		"schemas/person.json": `{"properties": {"home": {"$ref": "place.yaml"}}}`,
		"schemas/place.yaml":  "required: [city]\n",
		"schemas/seven.json":  `{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/definitions/n"}, "definitions": {"n": {"type": "integer"}}}`,
		"schemas/typo.json":   "{\n  \"requried\": [\"a\"]\n}",
		"schemas/cut.json":    "{\n  \"required\": [",
		"../outside.json":     `{"type": "string"}`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../src", filepath.Join(dir, "tmp", "link")); err != nil {
		t.Fatal(err)
	}
	runtime, err := openverify.New(openverify.Options{Providers: []provider.Provider{stub()}, Roots: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	return project{runtime, dir}
}

func (p project) parse(text string) (vcp.Definition, error) {
	return p.ParseChecks(filepath.Join(p.dir, "test.verify.yaml"), []byte(expand(text)))
}

// run also holds the record to the audit.
func (p project) run(t *testing.T, text, inputs string) (*openverify.Run, jsonvalue.Value) {
	t.Helper()
	definition, err := p.parse(text)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	plan, err := p.Compile(definition)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	if inputs == "" {
		inputs = `{"text": "some text"}`
	}
	run, err := plan.Run(t.Context(), openverify.Request{Inputs: jsonvalue.MustParse(inputs)})
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	record, _ := run.AppendRecord(nil)
	if report, err := audit.Record(record); err != nil || len(report.Findings) > 0 {
		t.Fatalf("%s\nthe audit: %v %v", text, err, report.Findings)
	}
	return run, jsonvalue.MustParse(string(record))
}
