package contract

import (
	"regexp"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/schemas"
)

const (
	someExtensions = `"extensions":{"com.example.note":null}`
	someUsage      = `{"calls":{"unit":"call","kind":"EXACT","value":1}}`
	someError      = `{"code":"com.example.failed","message":"m","details":1}`
	someCapability = `{"capability_id":"com.example.echo","capability_version":"1","vcp_version":"draft",
		"input_schema":{"type":"string"},"config_schema":true,"output_schema":{"type":"string"},` + someExtensions + `,
		"lifecycle_features":{"streaming":true,"cancellation":true,"deadlines":true,"resource_reporting":true}}`
	someManifest = `{"provider_id":"com.example.echo","provider_version":"1","supported_contract_versions":["0.1"],
		"supported_vcp_versions":["draft"],"capabilities":[` + someCapability + `],` + someExtensions + `}`
	someEvent = `{"invocation_id":"a","sequence":1,"timestamp":"2026-01-31T09:30:00Z",` + someExtensions + `,"kind":`
)

// samples use every field of every object.
var samples = map[string][]string{
	"provider-manifest":  {someManifest},
	"capability":         {someCapability},
	"initialize-request": {`{"supported_contract_versions":["0.2","0.1"],"supported_vcp_versions":[],` + someExtensions + `}`},
	"initialize-result":  {`{"contract_version":"0.1","manifest":` + someManifest + `,` + someExtensions + `}`},
	"cancel-request":     {`{"invocation_id":"a","reason":"r",` + someExtensions + `}`},
	"provider-error":     {someError},
	"invocation": {`{"invocation_id":"a","contract_version":"0.1","capability_id":"openverify.echo","capability_version":"1","input":null,"config":1,
		"context":null,"vcp_version":"draft","deadline":"2026-01-31t09:30:00.5+00:00","resource_budget":` + someUsage + `,` + someExtensions + `}`},
	"provider-event": {
		someEvent + `"progress","payload":null}`,
		someEvent + `"extension","payload":{"namespace":"com.example.x","data":null}}`,
		someEvent + `"evidence","payload":{"message":"m","id":"e"}}`,
		someEvent + `"artifact","payload":{"id":"a","type":"t","locator":1}}`,
		someEvent + `"resource_usage","payload":` + someUsage + `}`,
	},
	"outcome": {
		`{"invocation_id":"a","state":"COMPLETED","output":null,"resource_usage":` + someUsage + `,` + someExtensions + `}`,
		`{"invocation_id":"a","state":"ERROR","error":` + someError + `}`,
		`{"invocation_id":"a","state":"CANCELLED"}`,
	},
}

// beyondSchemas matches the faults that the published schemas leave to prose.
var beyondSchemas = regexp.MustCompile(`the schema is not allowed|the manifest lists .* twice|does not list the VCP version|` +
	`\((RESOURCE_MEASUREMENT|EVIDENCE_EMPTY)\)|a real time in UTC.*-02-3`)

func publishedSchema(t *testing.T, objectType string) *jsonschema.Schema {
	t.Helper()
	data, err := schemas.Files.ReadFile("provider/" + objectType + ".schema.json")
	if err != nil {
		t.Fatal(err)
	}
	compiled, refusal := jsonschema.CompileEmbedded(jsonvalue.MustParse(string(data)))
	if refusal != nil {
		t.Fatal(refusal)
	}
	return compiled
}

func requireAgreement(t *testing.T, schema *jsonschema.Schema, objectType string, v value) {
	t.Helper()
	fault, accepted := Validate(objectType, v), schema.Accepts(v)
	if accepted != (fault == nil) && (fault == nil || !beyondSchemas.MatchString(fault.Message)) {
		t.Errorf("%s: the schema accepts it: %t; Validate says %v", v, accepted, fault)
	}
}

// mutations returns v with each of its parts changed, dropped or repeated.
func mutations(v value) (changed []value) {
	for _, other := range jsonvalue.MustParse(`[null,true,0,1.0,1.5,-1,9007199254740992,"","x","0.1","draft","a.b","a.b.c","A.b.c",
		"ERROR","COMPLETED","DEADLINE_EXCEEDED","diagnostic","evidence","RANGE","INVALID_INPUT","2026-02-30T00:00:00Z","2026-01-31T09:30:00+01:00",[],{}]`).Items() {
		changed = append(changed, other)
	}
	if v.Kind() == jsonvalue.KindObject {
		changed = append(changed, v.With("unknown", jsonvalue.Null()), v.With("", jsonvalue.Null()), v.With("extensions", jsonvalue.Object()))
	}
	for key, member := range v.Members() {
		for _, other := range append(mutations(member), value{}) {
			changed = append(changed, v.With(key, other))
		}
	}
	for _, item := range v.Items() {
		for _, other := range append(mutations(item), item) {
			changed = append(changed, jsonvalue.Array(other), jsonvalue.Array(item, other))
		}
	}
	return changed
}

func TestSchemasAgreeWithValidate(t *testing.T) {
	if files, _ := schemas.Files.ReadDir("provider"); len(files) != len(samples) {
		t.Fatalf("%d schemas for %d objects", len(files), len(samples))
	}
	for objectType, texts := range samples {
		schema := publishedSchema(t, objectType)
		if id := schema.Document().Get("$id").Text(); id != "urn:openverify:provider:0.1:"+objectType {
			t.Errorf("%s has the id %s", objectType, id)
		}
		requirePortablePatterns(t, schema.Document())
		for _, text := range texts {
			sample := jsonvalue.MustParse(text)
			requireCode(t, Validate(objectType, sample), "")
			for _, v := range mutations(sample) {
				requireAgreement(t, schema, objectType, v)
			}
		}
	}
}

func requirePortablePatterns(t *testing.T, v value) {
	if _, err := regexp.Compile(v.Get("pattern").Text()); err != nil {
		t.Error(err)
	}
	for _, member := range v.Members() {
		requirePortablePatterns(t, member)
	}
	for _, item := range v.Items() {
		requirePortablePatterns(t, item)
	}
}

func TestAFaultNamesItsPlace(t *testing.T) {
	for _, c := range [][3]string{
		{`"streaming":true`, `"streaming":1`, "/capabilities/0/lifecycle_features/streaming: expected true or false"},
		{`"config_schema"`, `"config_shema"`, `did you mean "config_schema"?`},
		{`"config_schema":true`, `"config_schema":{"$ref":"#/a"}`, "/capabilities/0/config_schema/$ref: "},
		{`["draft"]`, `[]`, "/capabilities/0/vcp_version: "},
	} {
		fault := Validate("provider-manifest", jsonvalue.MustParse(strings.Replace(someManifest, c[0], c[1], 1)))
		if fault == nil || fault.Code != CodeInvalidOutput || !strings.Contains(fault.Text(), c[2]) {
			t.Errorf("got %v, want %s", fault, c[2])
		}
	}
}
