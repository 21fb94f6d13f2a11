package provider_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

type audited struct {
	By string `json:"by"`
}

type order struct {
	audited
	Amount   float64        `json:"amount"`
	ID       int64          `json:"id,string,omitempty"`
	Note     *string        `json:"note"`
	Placed   time.Time      `json:"placed,omitzero"`
	Tags     map[string]int `json:"tags,omitempty"`
	Parts    []order        `json:"parts,omitempty"`
	Size     [2]int         `json:"size,omitzero"`
	Internal string         `json:"-"`
}

func TestSchemasFollowFromTheTypesAndLetNoMistakePassForAZero(t *testing.T) {
	c := provider.New("com.example.check@2", func(context.Context, order, audited) (vcp.Result, error) { return provider.Pass(), nil }).Capabilities[0]
	if c.ID != "com.example.check" || c.Version != "2" {
		t.Errorf("got %s@%s", c.ID, c.Version)
	}
	inputs, refusal := jsonschema.CompileEmbedded(c.InputSchema)
	if refusal != nil {
		t.Fatal(refusal)
	}
	for input, want := range map[string]bool{
		`{"by":"a","amount":1,"subject":{},"criterion":{}}`:                                                      true,
		`{"by":"a","amount":1,"id":"7","note":null,"placed":"x","tags":{"a":1},"parts":[{"by":"b","amount":2}]}`: true,
		`{"by":"a","amount":1,"parts":[{"by":"b","amont":2}]}`:                                                   false,
		`{"by":"a","amount":1,"placed":null}`:                                                                    false,
		`{"by":"a","amount":1,"size":[1,2,3]}`:                                                                   false,
		`{"by":"a"}`:                                                                                             false,
		`{"amount":1}`:                                                                                           false,
		`{"by":"a","amount":null}`:                                                                               false,
		`{"by":"a","amount":1,"Note":"x"}`:                                                                       false,
		`{"by":"a","amount":1,"Internal":"x"}`:                                                                   false,
		`{"by":"a","amount":1,"tags":{"a":1.5}}`:                                                                 false,
	} {
		if inputs.Accepts(jsonvalue.MustParse(input)) != want {
			t.Errorf("%s: want %v", input, want)
		}
	}
	if config, _ := jsonschema.CompileEmbedded(c.ConfigSchema); config.Accepts(jsonvalue.MustParse(`{"by":"a","subject":{}}`)) {
		t.Error("the config takes an unknown key")
	}
}

func TestAFunctionSeesEveryDigitAndItsMapBecomesTheOutputs(t *testing.T) {
	p := provider.New("com.example.echo", func(_ context.Context, in map[string]any, _ provider.NoConfig) (map[string]any, error) {
		return map[string]any{"digits": in["n"].(json.Number).String()}, nil
	})
	operation, err := p.Capabilities[0].Prepare(jsonvalue.Object())
	if err != nil {
		t.Fatal(err)
	}
	response, err := operation.Call(t.Context(), jsonvalue.MustParse(`{"n":9007199254740993}`))
	if err != nil || response.Outputs.String() != `{"digits":"9007199254740993"}` {
		t.Errorf("got %s, %v", response.Outputs, err)
	}
}
