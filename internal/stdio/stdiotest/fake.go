package stdiotest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
)

// Manifest is what the roles other than [Served] report, quirks aside.
func Manifest() jsonvalue.Value { return jsonvalue.MustParse(manifest) }

const manifest = `{"provider_id":"com.example.fake","provider_version":"1",
	"supported_contract_versions":["0.1"],"supported_vcp_versions":["draft"],"capabilities":[
	{"capability_id":"com.example.fake","capability_version":"1","extensions":{"openverify.operation":{"kind":"DERIVE"}},
	"input_schema":{"type":"object"},"config_schema":{"type":"object"},"output_schema":{"required":["pid"]},
	"lifecycle_features":{"streaming":true,"cancellation":true,"deadlines":false,"resource_reporting":true}}]}`

// manifestQuirks are replacements in the manifest's text.
var manifestQuirks = map[string][]string{
	"other-manifest":     {`"provider_version":"1"`, `"provider_version":"2"`, `"streaming":true`, `"streaming":false`},
	"invalid-manifest":   {`"provider_id":"com.example.fake"`, `"provider_id":"Fake"`},
	"no-vcp":             {`["draft"]`, `[]`},
	"unadvertised-usage": {`"resource_reporting":true`, `"resource_reporting":false`},
	"ignores-deadline":   {`"deadlines":false`, `"deadlines":true`},
	"takes-anything":     {`{"type":"object"}`, `true`},
	"hard-to-sample":     {`"input_schema":{`, `"input_schema":{"required":["a"],"properties":{"a":{"type":"string","pattern":"^[0-9]{4}$"}},`},
}

// A fake answers one request at a time. A quirk of invoke can also be asked for
// by one call, as its input "do".
type fake struct {
	role    string
	rules   contract.Session
	calls   int
	pending []func() // run when the next invoke arrives
}

func play(role string) {
	f := &fake{role: role}
	switch role {
	case "banner":
		fmt.Println("Starting up")
	case "crash-at-start":
		fmt.Fprintln(os.Stderr, "no module named checks")
		os.Exit(3)
	case "hang-at-start":
		hang()
	}
	for in := contract.NewReader(os.Stdin); ; {
		body, err := in.Frame()
		switch {
		case errors.Is(err, io.EOF) && role == "ignores-eof", err != nil && !errors.Is(err, io.EOF) && role == "survives-bad-frame":
			hang()
		case err != nil && role == "slow-exit":
			time.Sleep(600 * time.Millisecond)
		case err != nil && role == "farewell":
			fmt.Println("Goodbye")
		}
		if err != nil {
			return
		}
		f.take(body)
	}
}

func hang() { time.Sleep(time.Hour) }

func write(messages ...contract.Message) {
	var frames []byte
	for _, m := range messages {
		frames, _ = contract.AppendFrame(frames, m)
	}
	os.Stdout.Write(frames)
}

func (f *fake) send(m contract.Message) {
	_ = f.rules.FromProvider(m, time.Now().UTC().Format(time.RFC3339))
	write(m)
}

func (f *fake) take(body []byte) {
	v, err := jsonvalue.Parse(body)
	if err != nil {
		if f.role != "ignores-bad-json" {
			write(contract.Failure("", contract.RPCParseError, &contract.Fault{Code: contract.CodeViolation, Message: "not JSON"}))
		}
		return
	}
	m, _ := contract.ParseMessage(v)
	request, refusal := f.rules.FromRunner(m, time.Now().UTC().Format(time.RFC3339))
	if refusal == nil {
		refusal = request.Refusal
	}
	if m.Method == contract.MethodInitialize && !contract.Lists(m.Params.Get("supported_contract_versions"), contract.Version) {
		refusal = &contract.Fault{Code: contract.CodeContractVersion, Message: "no shared version"}
	}
	if m.Params.Has("resource_budget") && f.role != "refuses-nothing" {
		refusal = &contract.Fault{Code: contract.CodeInvalidInvocation, Message: "no budgets"}
	}
	switch {
	case refusal == nil, f.role == "refuses-nothing":
		f.answer(m)
	case f.role == "wrong-codes":
		f.send(contract.Refusal(m.ID, &contract.Fault{Code: "com.example.no", Message: "no"}))
	case !contract.IsRequest(m.Method):
		write(contract.Failure(m.ID, contract.RPCUnknownMethod, refusal))
	default:
		f.send(contract.Refusal(m.ID, refusal))
	}
}

func (f *fake) answer(m contract.Message) {
	switch {
	case m.Method == contract.MethodInvoke:
		f.invoke(m)
	case m.Method == contract.MethodInitialize:
		text := strings.NewReplacer(manifestQuirks[f.role]...).Replace(manifest)
		version := map[bool]string{true: "0.2", false: "0.1"}[f.role == "other-version"]
		result := fmt.Sprintf(`{"contract_version":%q,"manifest":%s,"extensions":{%q:%t}}`, version, text, contract.ExtensionWarm, f.role == "false-promise")
		f.send(contract.Message{ID: m.ID, Result: jsonvalue.MustParse(result)})
	case f.role == "always-cancelled":
		write(contract.Message{ID: contract.MethodInvoke, Result: m.Params.With("reason", jsonvalue.Value{}).With("state", jsonvalue.String(contract.Cancelled))})
	case f.role == "no-cancel":
		write(contract.Failure(m.ID, contract.RPCUnknownMethod, &contract.Fault{Code: contract.CodeViolation, Message: "no such method"}))
	default:
		f.send(contract.Message{ID: m.ID, Result: jsonvalue.Null()})
		switch f.role {
		case "exits-after-ack":
			os.Exit(0)
		case "exits-unread": // once the next request has begun to arrive
			_, _ = os.Stdin.Read(make([]byte, 1))
			os.Exit(0)
		}
	}
}

func (f *fake) invoke(m contract.Message) {
	for _, late := range f.pending {
		late()
	}
	f.pending, f.calls = nil, f.calls+1
	input, id := m.Params.Get("input"), m.Params.Get("invocation_id")
	watch(input.Get("watch").Text())
	outcome := func(rest string) contract.Message {
		return contract.Message{ID: m.ID, Result: jsonvalue.MustParse(`{`+rest+`}`).With("invocation_id", id)}
	}
	sequence := 0
	event := func(kind, payload string) contract.Message {
		sequence++
		text := fmt.Sprintf(`{"invocation_id":%s,"sequence":%d,"kind":%q,"payload":%s}`, id, sequence, kind, payload)
		return contract.Message{Method: contract.MethodEvent, Params: jsonvalue.MustParse(text)}
	}
	done := fmt.Sprintf(`"state":"COMPLETED","output":{"pid":%d,"calls":%d}`, os.Getpid(), f.calls)
	answer := outcome(done)
	const usage = `{"tokens":{"unit":"token","kind":"EXACT","value":7,"minimum":null}}`

	quirk := cmp.Or(input.Get("do").Text(), f.role)
	switch quirk {
	case "crash":
		write(event("evidence", `{"message":"so far"}`), event("resource_usage", usage))
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 1000)+"\x1b[31mout of luck")
		os.Exit(7)
	case "hang":
		hang()
	case "await-cancel": // leaves the cancel request in the file named by "note"
		write(event("evidence", `{"message":"so far"}`))
		_ = os.WriteFile(input.Get("note").Text(), nil, 0o600)
		cancel, _, _ := contract.NewReader(os.Stdin).Message()
		_ = os.WriteFile(input.Get("note").Text(), []byte(cancel.Method), 0o600)
	case "log":
		fmt.Print("working")
		hang()
	case "flood-stdout", "flood-stderr":
		for out := map[string]*os.File{"flood-stdout": os.Stdout, "flood-stderr": os.Stderr}[quirk]; ; {
			fmt.Fprint(out, strings.Repeat("x", 4096))
		}
	case "flood-events", "flood-large-events":
		for payload := `"` + strings.Repeat("x", map[string]int{"flood-large-events": 1 << 20}[quirk]) + `"`; ; {
			write(event("progress", payload))
		}
	case "chatty":
		fmt.Fprint(os.Stderr, strings.Repeat("x", 600<<10))
	case "huge-frame":
		fmt.Print("Content-Length: 99999999999\r\n\r\n")
		hang()
	case "half-frame":
		fmt.Print("Content-Length: 50\r\n\r\n{")
		os.Exit(0)
	case "events":
		write(event("evidence", `{"message":"one"}`), event("progress", `1`), event("resource_usage", `{"old":{"unit":"s","kind":"UNKNOWN"}}`))
		fallthrough
	case "unadvertised-usage":
		answer = outcome(done + `,"resource_usage":` + usage)
	case "empty-evidence":
		write(event("evidence", `{}`))
	case "error":
		answer = outcome(`"state":"ERROR","error":{"code":"com.example.broken","message":"it broke"}`)
	case "refuse":
		answer = contract.Refusal(m.ID, &contract.Fault{Code: "com.example.busy", Message: "not now"})
	case "cancelled":
		answer = outcome(`"state":"CANCELLED"`)
	case "scalar":
		answer = outcome(`"state":"COMPLETED","output":1`)
	case "wrong-output":
		answer = outcome(`"state":"COMPLETED","output":{}`)
	case "bad-result":
		answer = outcome(`"state":"COMPLETED","output":{"pid":1,"result":{"verdict":"PASS"}}`)
	case "twice-at-once":
		write(answer, answer)
		return
	case "wrong-id":
		answer.ID = "other"
	}
	f.send(answer)

	switch quirk {
	case "twice":
		time.Sleep(time.Millisecond)
		write(answer)
	case "twice-at-eof":
		_, _ = io.Copy(io.Discard, os.Stdin)
		write(answer)
	case "twice-late":
		f.pending = append(f.pending, func() { write(event("progress", `1`), answer) })
	case "event-after":
		write(event("progress", `1`))
	case "newline-after":
		fmt.Println()
	case "one-shot":
		os.Exit(0)
	case "exits-soon": // but keeps taking requests
		time.AfterFunc(time.Millisecond, func() { os.Exit(0) })
	case "lingers":
		hang()
	}
}

// watch leaves a grandchild behind. It and this process hold the named pipe
// open, so the pipe reads to its end once both are dead.
func watch(path string) {
	if path == "" {
		return
	}
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	child := exec.Command("sleep", "3600")
	child.Stdout, child.Stderr, child.ExtraFiles = os.Stdout, os.Stderr, []*os.File{pipe}
	if err != nil || child.Start() != nil {
		os.Exit(9)
	}
	fmt.Fprint(pipe, "started")
	time.AfterFunc(time.Hour, func() { pipe.Close() })
}
