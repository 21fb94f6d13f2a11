package protocol

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the files under schemas/vcp")

// ordered is a JSON object that keeps its keys in the order a person would read them.
type ordered [][2]any

func (o ordered) MarshalJSON() ([]byte, error) {
	var parts [][]byte
	for _, pair := range o {
		key, _ := json.Marshal(pair[0])
		member, err := json.Marshal(pair[1])
		if err != nil {
			return nil, err
		}
		parts = append(parts, append(append(key, ':'), member...))
	}
	return append(append([]byte("{"), bytes.Join(parts, []byte(","))...), '}'), nil
}

type schemaWriter struct {
	defs map[string]ordered
}

func (w *schemaWriter) refer(s *shape) ordered {
	if s.name == "" {
		return w.describe(s)
	}
	if w.defs[s.name] == nil {
		w.defs[s.name] = w.describe(s)
	}
	return ordered{{"$ref", "#/$defs/" + s.name}}
}

func (w *schemaWriter) describe(s *shape) ordered {
	switch s.form {
	case formObject:
		properties, needed := ordered{}, []string{}
		for _, f := range s.fields {
			property := w.refer(f.shape)
			if f.use == nullable && f.shape != open {
				property = ordered{{"anyOf", []ordered{property, {{"type", "null"}}}}}
			}
			properties = append(properties, [2]any{f.name, property})
			if f.use == required || f.use == observed {
				needed = append(needed, f.name)
			}
		}
		return ordered{{"title", s.name}, {"description", s.doc}, {"type", "object"},
			{"properties", properties}, {"required", needed}, {"additionalProperties", false}}
	case formUnion:
		var choices []ordered
		for _, choice := range s.choices {
			choices = append(choices, w.refer(choice))
		}
		return ordered{{"oneOf", choices}}
	case formList:
		return ordered{{"type", "array"}, {"items", w.refer(s.item)}}
	case formMap:
		described := ordered{{"type", "object"}, {"additionalProperties", w.refer(s.item)}}
		if !s.anyKey {
			described = append(described, [2]any{"propertyNames", ordered{{"minLength", 1}}})
		}
		return described
	case formText:
		if s.pattern != nil {
			return ordered{{"description", "Must be " + s.pattern.expected + "."}, {"type", "string"}, {"pattern", s.pattern.expression}}
		}
		return ordered{{"type", "string"}, {"minLength", 1}}
	case formEnum:
		return ordered{{"enum", s.words}}
	case formNumber:
		return ordered{{"type", "number"}, {"minimum", 0}, {"maximum", min(s.maximum, math.MaxFloat64)}}
	case formSchema:
		return ordered{{"type", []string{"object", "boolean"}}}
	case formOpen:
		return ordered{}
	}
	return ordered{{"type", map[form]string{formAnyText: "string", formBool: "boolean", formInteger: "integer", formOpenObject: "object"}[s.form]}}
}

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for name, s := range objectTypes {
		w := schemaWriter{defs: map[string]ordered{}}
		doc := append(ordered{{"$schema", jsonschema.Draft}, {"$id", "urn:verification:draft:" + name}}, w.describe(s)...)
		if len(w.defs) > 0 {
			doc = append(doc, [2]any{"$defs", w.defs})
		}
		want, err := json.MarshalIndent(doc, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, '\n')
		file := filepath.Join(testenv.Root(), "schemas", "vcp", name+".schema.json")
		if *update {
			if err := os.WriteFile(file, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(file); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is stale; run make generate (%v)", file, err)
		}
	}
}
