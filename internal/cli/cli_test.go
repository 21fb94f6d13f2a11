package cli

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/stdio/stdiotest"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

func TestMain(m *testing.M) {
	stdiotest.Main()
	testscript.Main(m, map[string]func(){
		"openverify": func() { os.Exit(Main()) },
		"fake":       func() {}, // "fake play-provider ROLE" is taken by stdiotest.Main
	})
}

// Each file in testdata is one story, told as a transcript.
func TestStories(t *testing.T) { testscript.Run(t, params("testdata", "")) }

// These stories also have the reference, as "$REFERENCE", and its tools on PATH.
func TestStoriesWithTheReference(t *testing.T) {
	testscript.Run(t, params("testdata/reference", testenv.Reference(t, "openverify")))
}

// These have the real opa on PATH.
func TestStoriesWithOPA(t *testing.T) {
	testscript.Run(t, params("testdata/opa", testenv.Tool(t, "opa", "opa")))
}

func params(dir, reference string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "json": jsonAt, "replace": replace, "resave": resave, "await": await,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", filepath.Join(testenv.Root(), "examples"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			if reference != "" {
				env.Setenv("REFERENCE", reference)
				env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(reference))
			}
			// The search for openverify.toml stops here.
			return errors.Join(os.Mkdir(filepath.Join(env.WorkDir, ".git"), 0o700), writeGraphs(env.WorkDir))
		},
	}
}

// writeGraphs gives each story some definitions, which are too long to spell out in it.
func writeGraphs(dir string) error {
	term := func(b *openverify.Builder, id string, text openverify.Source, term string) *openverify.NodeBuilder {
		return b.Evaluate(id, "openverify.text").Bind("text", text).Set("prohibited", []string{term})
	}
	for name, build := range map[string]func(*openverify.Builder){
		"edge": func(b *openverify.Builder) {
			text := b.Input("text", "string")
			term(b, "b", text, "never").After(term(b, "a", text, "TODO"))
		},
		"gated": func(b *openverify.Builder) {
			text := b.Input("text", "string")
			first := term(b, "a", text, "TODO")
			gate := b.Control("gate", "openverify.gate").Bind("checked", first.Result())
			term(b, "b", text, "never").When(gate.Decision(), "/kind", "CONTINUE")
		},
		"sampled": func(b *openverify.Builder) {
			b.Sample(0.5)
			term(b, "a", b.Input("text", "string"), "TODO")
		},
		"typed": func(b *openverify.Builder) {
			b.OptionalInput("count", "integer", nil)
			b.OptionalInput("code", "string", nil)
			b.OptionalInput("tags", `{"type":"array","items":{"type":"string"}}`, nil)
			b.Evaluate("shape", "openverify.schema").Bind("value", b.OptionalInput("value", "true", 1)).
				Set("schema", jsonvalue.MustParse(`{"properties":{"items":{"items":{"minimum":1}}}}`))
		},
		"fake": func(b *openverify.Builder) {
			first := b.Derive("first", "com.example.fake").Bind("do", b.Input("do", "string")).
				BindOptional("note", b.OptionalInput("note", "string", nil), nil)
			second := b.Derive("second", "com.example.fake").After(first)
			first.Output("pid", "integer")
			first.Output("calls", "integer")
			second.Output("calls", "integer")
			b.Evaluate("check", "openverify.schema").Bind("value", second.Output("pid", "integer")).Set("schema", true)
		},
		"words": func(b *openverify.Builder) {
			b.Evaluate("short", "com.example.max_words").Bind("text", b.Input("text", "string")).Set("limit", 2)
		},
		"command": func(b *openverify.Builder) {
			observation := b.Derive("run", "openverify.command").Set("name", "version").Output("observation", "object")
			b.Evaluate("check", "openverify.command_check").Bind("observation", observation).Set("exit_code", 0).Set("stdout", "openverify")
		},
	} {
		b := openverify.NewBuilder(name)
		build(b)
		definition, err := b.Build()
		if err != nil {
			return err
		}
		data, _ := vcp.Serialize(definition)
		if err := os.WriteFile(filepath.Join(dir, name+".json"), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// exits CODE COMMAND... runs a command and demands an exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// json FILE POINTER JSON demands a value; json FILE POINTER FILE2 POINTER2, an equal one.
func jsonAt(ts *testscript.TestScript, negated bool, args []string) {
	parse := func(text string) jsonvalue.Value {
		v, err := jsonvalue.Parse([]byte(text))
		ts.Check(err)
		return v
	}
	got := parse(ts.ReadFile(args[0])).At(args[1])
	var want jsonvalue.Value
	if len(args) == 4 {
		want = parse(ts.ReadFile(args[2])).At(args[3])
	} else {
		want = parse(args[2])
	}
	if got.IsZero() || got.Equal(want) == negated {
		ts.Fatalf("got %s, against %s", got, want)
	}
}

// replace FILE OLD NEW changes every occurrence.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// resave notepad|powershell FILE saves a file again as that program would.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := "\uFEFF" + strings.ReplaceAll(ts.ReadFile(args[1]), "\n", "\r\n")
	data := []byte(text)
	if args[0] == "powershell" {
		data, _ = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), data, 0o600))
}

// await FILE waits until a file exists.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for range 6000 {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	ts.Fatalf("%s never appeared", args[0])
}
