package vcp_test

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

func through[T vcp.Object](data []byte) ([]byte, error) {
	object, err := vcp.Parse[T](data)
	if err != nil {
		return nil, err
	}
	return vcp.Serialize(object)
}

// roundTrips parses a document into its Go type and serializes it again.
var roundTrips = map[string]func([]byte) ([]byte, error){
	"activation":              through[vcp.Activation],
	"admission":               through[vcp.Admission],
	"artifact-ref":            through[vcp.ArtifactRef],
	"cancellation-event":      through[vcp.CancellationEvent],
	"decision":                through[vcp.Decision],
	"evidence":                through[vcp.Evidence],
	"execution-observation":   through[vcp.Observation],
	"extension":               through[vcp.Extension],
	"graph":                   through[vcp.Graph],
	"input-port":              through[vcp.InputPort],
	"input-resolution":        through[vcp.InputResolution],
	"operation-requirement":   through[vcp.OperationRequirement],
	"output-port":             through[vcp.OutputPort],
	"policy-evaluation":       through[vcp.PolicyEvaluation],
	"profile":                 through[vcp.Profile],
	"provider-binding":        through[vcp.ProviderBinding],
	"resource":                through[vcp.Measurement],
	"resource-dimension":      through[vcp.ResourceDimension],
	"result":                  through[vcp.Result],
	"run-record":              through[vcp.RunRecord],
	"selection":               through[vcp.Selection],
	"severity-domain":         through[vcp.SeverityDomain],
	"value-source":            through[vcp.ValueSource],
	"verification-definition": through[vcp.Definition],
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*vcp.Error](err); ok {
		return refusal.Code
	} else if err != nil {
		return "uncoded: " + err.Error()
	}
	return ""
}

// checkRoundTrip demands that the Go types lose nothing of a valid document.
func checkRoundTrip(t testing.TB, objectType string, data []byte) {
	t.Helper()
	normal, _ := protocol.Normalize(objectType, jsonvalue.MustParse(string(data)))
	if got, err := roundTrips[objectType](data); err != nil || !bytes.Equal(got, normal.AppendJSON(nil)) {
		t.Fatalf("%s\nbecame\n%s (%v)", normal, got, err)
	}
}

func TestEveryObjectTypeHasAGoTypeAndASchema(t *testing.T) {
	if names := slices.Sorted(maps.Keys(roundTrips)); len(names) != 24 || !slices.Equal(names, vcp.ObjectTypes()) {
		t.Errorf("got %v", vcp.ObjectTypes())
	}
	for _, name := range vcp.ObjectTypes() {
		if id := publishedSchema(t, name).Document().Get("$id").Text(); id != "urn:verification:draft:"+name {
			t.Errorf("%s has the id %s", name, id)
		}
	}
	if _, err := vcp.LoadSchema("../schemas"); codeOf(err) != vcp.CodeProtocolStructure {
		t.Errorf("got %v", err)
	}
}

func publishedSchema(t testing.TB, objectType string) *jsonschema.Schema {
	t.Helper()
	data, err := vcp.LoadSchema(objectType)
	if err != nil {
		t.Fatal(err)
	}
	schema, refusal := jsonschema.CompileEmbedded(jsonvalue.MustParse(string(data)))
	if refusal != nil {
		t.Fatal(refusal)
	}
	return schema
}

func TestPublicSuite(t *testing.T) {
	for _, c := range testenv.Lines(t, testenv.Suite(t, "vcp", "cases.jsonl")) {
		t.Run(c.Get("id").Text(), func(t *testing.T) {
			objectType, data := c.Get("object_type").Text(), c.Get("document").AppendJSON(nil)
			err := vcp.ValidateJSON(objectType, data)
			if want := c.Get("error_code").Text(); codeOf(err) != want || (err == nil) != c.Get("valid").Bool() {
				t.Fatalf("got %v, want %q", err, want)
			}
			if fits := publishedSchema(t, objectType).Accepts(c.Get("document")); fits == (c.Get("stage").Text() == "schema") {
				t.Errorf("the published schema accepts it: %v", fits)
			}
			if err == nil {
				checkRoundTrip(t, objectType, data)
			}
		})
	}
}
