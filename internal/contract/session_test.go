package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

func step(direction, members string) string {
	return fmt.Sprintf(`{"direction":%q,"now":"2026-01-01T00:00:00.5Z","message":{"jsonrpc":"2.0",%s}}`, direction, members)
}

func refuse(id, code string) string {
	return step("provider", fmt.Sprintf(`"id":%q,"error":{"code":-32000,"message":"m","data":{"code":%q,"message":"m"}}`, id, code))
}

func invoke(id, rest string) string {
	return step("runner", `"id":"`+id+`","method":"invoke","params":{"invocation_id":"a","contract_version":"0.1",
		"capability_id":"com.example.echo","capability_version":"1","vcp_version":"draft","config":{},`+rest+`}`)
}

func end(rest string) string {
	return step("provider", `"id":"1","result":{"invocation_id":"a",`+rest+`}`)
}

// steps are the messages that the stories below are told in.
var steps = map[string]string{
	"init":        step("runner", `"id":"0","method":"initialize","params":`+InitializeRequest().String()),
	"ready":       step("provider", `"id":"0","result":{"contract_version":"0.1","manifest":`+someManifest+`}`),
	"ready-stiff": step("provider", `"id":"0","result":{"contract_version":"0.1","manifest":`+strings.Replace(someManifest, `"cancellation":true`, `"cancellation":false`, 1)+`}`),
	"invoke":      invoke("1", `"input":"x"`),
	"again":       invoke("2", `"input":"x"`),
	"bad-input":   invoke("1", `"input":1`),
	"due":         invoke("1", `"input":"x","deadline":"2026-01-01T00:00:00.500z"`),
	"not-due":     invoke("1", `"input":"x","deadline":"2026-01-01T00:00:00.50000000001+00:00"`),
	"cancel":      step("runner", `"id":"2","method":"cancel","params":{"invocation_id":"a"}`),
	"ack":         step("provider", `"id":"2","result":null`),
	"ack-true":    step("provider", `"id":"2","result":true`),
	"event":       step("provider", `"method":"event","params":`+someEvent+`"progress","payload":1}`),
	"event-id":    step("provider", `"id":"9","method":"event","params":`+someEvent+`"progress","payload":1}`),
	"done":        end(`"state":"COMPLETED","output":"x"`),
	"bad-output":  end(`"state":"COMPLETED","output":1`),
	"cancelled":   end(`"state":"CANCELLED"`),
	"expired":     end(`"state":"DEADLINE_EXCEEDED"`),
	"no-input":    refuse("1", CodeInvalidInput),
	"busy":        refuse("1", "com.example.busy"),
	"bad-code":    refuse("1", "BUSY"),
	"no-second":   refuse("2", CodeViolation),
	"internal":    step("provider", `"id":"1","error":{"code":-32603,"message":"m"}`),
}

func TestSessionStories(t *testing.T) {
	for story, code := range map[string]string{
		"init ready": "",
		"init ready invoke event done cancel ack":       "",
		"init ready invoke cancel ack cancelled":        "",
		"init ready invoke cancel busy no-second":       "",
		"init ready invoke done again no-second":        "",
		"init ready bad-input no-input":                 "",
		"init ready due expired":                        "",
		"init ready not-due done":                       "",
		"init ready-stiff invoke cancel no-second done": "",
		"init ready-stiff invoke cancel done ack":       "",

		"init":                                         CodeViolation,
		"init invoke ready done":                       CodeViolation,
		"init ready invoke":                            CodeViolation,
		"init ready invoke done invoke done":           CodeViolation,
		"init ready invoke done done":                  CodeViolation,
		"init ready invoke event event done":           CodeViolation,
		"init ready invoke event-id done":              CodeViolation,
		"init ready invoke internal":                   CodeViolation,
		"init ready invoke cancel ack busy":            CodeViolation,
		"init ready invoke cancel busy ack":            CodeViolation,
		"init ready invoke cancel no-second done":      CodeViolation,
		"init ready invoke cancel ack-true done":       CodeViolation,
		"init ready cancel ack":                        CodeViolation,
		"init ready bad-input done":                    CodeViolation,
		"init ready bad-input busy":                    CodeViolation,
		"init ready due done":                          CodeViolation,
		"init ready due event expired":                 CodeViolation,
		"init ready not-due expired":                   CodeViolation,
		"init ready-stiff invoke cancel ack cancelled": CodeViolation,
		"init ready invoke bad-output":                 CodeInvalidOutput,
		"init ready invoke bad-code":                   CodeInvalidOutput,
	} {
		t.Run(story, func(t *testing.T) {
			var trace []value
			for name := range strings.FieldsSeq(story) {
				trace = append(trace, jsonvalue.MustParse(steps[name]))
			}
			requireCode(t, playSession(jsonvalue.Array(trace...)), code)
		})
	}
}

func TestBadEnvelopes(t *testing.T) {
	for _, members := range []string{
		`"id":1,"result":1`, `"id":"","result":1`, `"id":null,"result":1`, `"id":"1"`, `"result":1,"x":1`,
		`"id":"1","result":1,"error":1`, `"id":"1","result":1,"x":1`, `"id":"1","method":"m"`, `"method":"m","x":1`,
		`"id":"1","method":1,"params":{}`, `"id":null,"method":"m","error":1`,
	} {
		_, fault := ParseMessage(jsonvalue.MustParse(`{"jsonrpc":"2.0",` + members + `}`))
		requireCode(t, fault, CodeViolation)
	}
}

// FuzzSession requires that no trace makes the rules panic or give a fault without a code.
func FuzzSession(f *testing.F) {
	for _, last := range steps {
		f.Add("[" + strings.Join([]string{steps["init"], steps["ready"], steps["invoke"], last}, ",") + "]")
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, _ := jsonvalue.Parse([]byte(text))
		if fault := playSession(trace); fault != nil && (!IsCode(fault.Code) || fault.Message == "") {
			t.Errorf("got %#v", fault)
		}
	})
}
