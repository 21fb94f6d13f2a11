package vcp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/graphs"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	notes      = `"metadata":{},"extensions":[{"namespace":"urn:a","version":"1","required":false,"data":[null,1.0,18446744073709551617,"\ud800"]}]`
	artifact   = `{"id":"a","type":"file","locator":null,"schema_id":null,` + notes + `}`
	applicable = `"protocol":"draft","disposition":"EXECUTED","execution_outcome":"SUCCESS","applicability":"APPLICABLE"`
	fullResult = `{` + applicable + `,"determination":"KNOWN","judgment":null,"verdict":"FAIL","score":1,"severity":{"domain":"d","label":"l"},
		"evidence":[{"id":"e","message":"m","artifact_ref":` + artifact + `,"locator":{},"structured_data":false}],"output":null,
		"usage":{"t":{"unit":"s","kind":"RANGE","minimum":-0.0,"maximum":2}},` + notes + `}`
)

// samples returns a valid document of each type.
func samples(t testing.TB) map[string]jsonvalue.Value {
	definition := must(vcp.Parse[vcp.Definition](must(graphs.Document("guardrail")).AppendJSON(nil)))
	definition.Graph.Edges[1].Guard = &vcp.Guard{Source: definition.Graph.Nodes[2].Bindings["checked"], Pointer: "/verdict", Value: jsonvalue.String("FAIL")}
	plan := must(must(openverify.New(openverify.Options{})).Compile(definition))
	run := must(plan.Run(t.Context(), openverify.Request{Inputs: jsonvalue.MustParse(`{"action":"a","target":"b","allowed_prefixes":[]}`)}))
	record, profile, result := must(jsonvalue.Of(run)), must(vcp.ToValue(vcp.StandardProfile())), jsonvalue.MustParse(fullResult)

	documents := map[string]jsonvalue.Value{
		"result": result, "evidence": result.At("/evidence/0"), "artifact-ref": jsonvalue.MustParse(artifact),
		"extension": result.At("/extensions/0"), "resource": result.At("/usage/t"),
		"profile": profile, "severity-domain": profile.Get("severity_domain"), "resource-dimension": profile.At("/resource_dimensions/0"),
		"cancellation-event": jsonvalue.MustParse(`{"node_id":"a","phase":"RUNNING","reason":"r"}`),
	}
	for name, pointer := range map[string]string{
		"run-record": "", "verification-definition": "/definition", "graph": "/definition/graph", "admission": "/admission",
		"input-port": "/definition/run_inputs/0", "output-port": "/definition/graph/nodes/0/outputs/0",
		"value-source": "/definition/graph/nodes/2/bindings/checked", "operation-requirement": "/nodes/0/operation",
		"provider-binding": "/nodes/0/provider_binding", "execution-observation": "/nodes/0/observation", "decision": "/nodes/2/decision",
		"input-resolution": "/nodes/0/input_resolutions/action", "policy-evaluation": "/policy_evaluations/1",
		"activation": "/policy_evaluations/0/outcome", "selection": "/policy_evaluations/1/outcome",
	} {
		documents[name] = record.At(pointer)
	}
	return documents
}

func TestSchemasAndValidatorAgreeOnStructure(t *testing.T) {
	documents := samples(t)
	for i, name := range vcp.ObjectTypes() {
		schema, random, refused := publishedSchema(t, name), rand.New(rand.NewPCG(1, uint64(i))), 0
		checkRoundTrip(t, name, documents[name].AppendJSON(nil))
		for range 200 {
			document := testenv.Mutate(random, documents[name])
			_, fault := protocol.Normalize(name, document)
			if err := schema.Validate(document); (err == nil) != (fault == nil) {
				t.Fatalf("%s %s\nschema: %v\nvalidator: %v", name, document, err, fault)
			}
			if fault != nil {
				refused++
			} else if data := document.AppendJSON(nil); vcp.ValidateJSON(name, data) == nil {
				checkRoundTrip(t, name, data)
			}
		}
		if refused == 0 || refused == 200 {
			t.Errorf("%s: %d of 200 mutations were refused", name, refused)
		}
	}
}

func TestNormalFormKeepsAbsentNullAndEmptyApart(t *testing.T) {
	const known = `{` + applicable + `,"determination":"KNOWN"`
	for fields, want := range map[string]string{
		`,"verdict":null,"score":null`:    `"execution_outcome":"SUCCESS","protocol":"draft","usage":{}}`,
		`,"judgment":null,"output":null`:  `"judgment":null,"output":null,"protocol"`,
		`,"metadata":{},"extensions":[]`:  `"extensions":[],"metadata":{},`,
		`,"score":1,"output":[1,1.0,1e2]`: `"output":[1,1.0,100.0],"protocol":"draft","score":1.0,`,
	} {
		if got := must(roundTrips["result"]([]byte(known + fields + `}`))); !bytes.Contains(got, []byte(want)) {
			t.Errorf("%s became %s", fields, got)
		}
	}
}

func TestFingerprintVector(t *testing.T) {
	definition := must(vcp.Parse[vcp.Definition]([]byte(`{"protocol":"draft","id":"é","version":"1",
		"subject":{"id":"s","type":"t","locator":[1,1.0,-0.0,1e21,1e-7]},"criterion":{"id":"c","description":"d"},
		"judgment_schema":true,"run_inputs":[],"graph":{"nodes":[]},"execution_policy":{"activation":{"executor_ref":"MANUAL"},
		"selection":{"executor_ref":"EXPLICIT"},"admission":{"strategy":"PROBABILITY","probability":0.5}}}`)))
	if got := must(vcp.Fingerprint(definition)); got != "local-sha256:12de9c616114412e9abc71872d49d3af757f8c704cdff99a4b90df9dae35df90" {
		t.Errorf("got %s", got)
	}
	if got := must(vcp.Inspect(definition)); got.Get("admission").Text() != "PROBABILITY" || got.Get("criterion").Text() != "d" {
		t.Errorf("got %s", got)
	}
}

func TestRefusalsHaveACodeAndAPlace(t *testing.T) {
	deep := func(n int) string {
		return `{"message":"m","locator":` + strings.Repeat("[", n) + strings.Repeat("]", n) + `}`
	}
	manyNodes := `{"nodes":[` + strings.Repeat(`0,`, protocol.MaxNodes) + `0]}`
	for _, c := range []struct{ objectType, text, want string }{
		{"result", "\uFEFF{}", "PROTOCOL_JSON  1:1"},
		{"result", "{\n\"protocol\": \"2\"}", "PROTOCOL_VERSION /protocol 2:13"},
		{"result", `{"protocol":"draft","disposition":"SKIPPED","Score":1}`, "PROTOCOL_STRUCTURE /Score 1:53"},
		{"result", `{"protocol":"draft","disposition":"SKIPPED","evidence":null}`, "PROTOCOL_STRUCTURE /evidence 1:56"},
		{"result", `{"protocol":"draft","disposition":"SKIPPED","judgment":null}`, "RESULT_STATE /judgment 1:56"},
		{"result", `{"protocol":"draft","disposition":"EXECUTED","evidence":[{"id":"e"}]}`, "EVIDENCE_EMPTY /evidence/0 1:58"},
		{"resource", `{"unit":"s","kind":"EXACT","value":1` + strings.Repeat("0", 400) + `}`, "PROTOCOL_STRUCTURE /value 1:36"},
		{"input-port", `{"name":"a","schema":{"$ref":"#"},"required":false,"on_unavailable":"DEFAULT","default":{"kind":"CONSTANT","value":1}}`,
			"DATAFLOW_VALUE /default/value 1:116"},
		{"evidence", deep(255), ""},
		{"evidence", deep(256), "PROTOCOL_STRUCTURE /locator 1:26"},
		{"evidence", deep(5000), "PROTOCOL_STRUCTURE /locator" + strings.Repeat("/0", 511) + " 1:537"},
		{"graph", manyNodes, "LIMIT_EXCEEDED /nodes 1:10"},
		{"results", `{}`, "PROTOCOL_STRUCTURE  0:0"},
	} {
		got := ""
		if e, ok := errors.AsType[*vcp.Error](vcp.ValidateJSON(c.objectType, []byte(c.text))); ok {
			got = fmt.Sprintf("%s %s %d:%d", e.Code, e.Path, e.Line, e.Column)
		}
		if got != c.want {
			t.Errorf("%.80s: got %q, want %q", c.text, got, c.want)
		}
	}
	if err := vcp.Validate(vcp.Exactly(math.NaN(), "s")); codeOf(err) != vcp.CodeProtocolJSON {
		t.Errorf("got %v", err)
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]bool{
		"2024-02-29T23:59:59Z": true, "2024-02-29t00:00:00.123456789012z": true, "0001-01-01T00:00:00+00:00": true,
		"2023-02-29T00:00:00Z": false, "2024-01-01T24:00:00Z": false, "2024-01-01T00:00:60Z": false, "0000-01-01T00:00:00Z": false,
		"2024-01-01T00:00:00-00:00": false, "2024-01-01T00:00:00+01:00": false, "2024-01-01T00:00:00": false,
		"2024-01-01T1:00:00.5Z": false, "2024-01-01T00:00:00,5Z": false, "2024-01-01T00:00:00.Z": false, "2024-01-01 00:00:00Z": false,
	} {
		if _, ok := protocol.ParseTime(text); ok != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestFlattenedStatus(t *testing.T) {
	for fields, want := range map[string]string{
		applicable + `,"determination":"KNOWN","verdict":"PASS"`:                  "PASS",
		applicable + `,"determination":"KNOWN","verdict":"FAIL"`:                  "FAIL",
		applicable + `,"determination":"UNKNOWN"`:                                 "UNKNOWN",
		`"protocol":"draft","disposition":"EXECUTED","execution_outcome":"ERROR"`: "ERROR",
		`"protocol":"draft","disposition":"SKIPPED"`:                              "SKIP",
		applicable + `,"determination":"KNOWN","score":1`:                         vcp.CodeResultProjection,
		`"protocol":"draft","disposition":"DEFERRED"`:                             vcp.CodeResultProjection,
		strings.Replace(applicable, `"APPLICABLE`, `"NOT_APPLICABLE`, 1):          vcp.CodeResultProjection,
	} {
		if got, err := must(vcp.Parse[vcp.Result]([]byte("{" + fields + "}"))).FlattenedStatus(); got+codeOf(err) != want {
			t.Errorf("%s: got %s, %v", fields, got, err)
		}
	}
	if got, err := (vcp.Result{Disposition: vcp.Skipped, Verdict: vcp.Pass}).FlattenedStatus(); codeOf(err) != vcp.CodeResultState {
		t.Errorf("an impossible Result is %s", got)
	}
}

func TestEncodingJSONWritesAndReadsTheWire(t *testing.T) {
	type envelope struct{ Result vcp.Result }
	var back envelope
	sent := envelope{must(vcp.Parse[vcp.Result]([]byte(fullResult)))}
	if err := json.Unmarshal(must(json.Marshal(sent)), &back); err != nil || !bytes.Equal(must(vcp.Serialize(back.Result)), must(vcp.Serialize(sent.Result))) {
		t.Errorf("got %+v, %v", back, err)
	}
	if err := json.Unmarshal([]byte(`{"Result":{"verdict":"PASS"}}`), &back); codeOf(err) != vcp.CodeProtocolStructure {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	names, documents := vcp.ObjectTypes(), samples(f)
	for i, name := range names {
		f.Add(uint8(i), uint64(0), documents[name].AppendJSON(nil))
		f.Add(uint8(i), uint64(i+1), documents[name].AppendJSON(nil))
	}
	f.Fuzz(func(t *testing.T, which uint8, mutation uint64, data []byte) {
		// Changed bytes seldom get past the syntax, so the seed also changes the structure.
		if document, err := jsonvalue.Parse(data); err == nil && mutation != 0 {
			data = testenv.Mutate(rand.New(rand.NewPCG(mutation, 0)), document).AppendJSON(nil)
		}
		name := names[int(which)%len(names)]
		if err := vcp.ValidateJSON(name, data); err == nil {
			checkRoundTrip(t, name, data)
		} else if e, ok := errors.AsType[*vcp.Error](err); !ok || e.Code == "" || e.Line < 1 {
			t.Fatalf("a refusal without a code or a place: %v", err)
		}
	})
}

func ExampleParse() {
	_, err := vcp.Parse[vcp.Result]([]byte(`{"protocol": "draft", "disposition": "SKIPPED", "verdict": "PASS"}`))
	fmt.Println(err)
	// Output: RESULT_STATE at /verdict (line 1, column 60): a Result whose disposition is SKIPPED cannot have verdict
}
