package jsonschema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openverify/openverify/jsonvalue"
)

type folder map[string]string

func (f folder) load(path string) (jsonvalue.Value, error) {
	text, ok := f[path]
	if !ok {
		return jsonvalue.Value{}, fmt.Errorf("there is no %s", path)
	}
	return jsonvalue.Parse([]byte(text))
}

var schemaFiles = folder{
	"address.json":     `{"$id":"https://example.com/address.json","properties":{"zip":{"$ref":"defs/common.json#/$defs/zip"}}}`,
	"defs/common.json": `{"$defs":{"zip":{"$ref":"#/$defs/short"},"short":{"$anchor":"short","$ref":"../my%20text.json","maxLength":5}}}`,
	"my text.json":     `{"type":"string"}`,
	"a.json":           `{"type":"object","properties":{"b":{"$ref":"./b.json"}}}`,
	"b.json":           `{"type":"array","items":{"$ref":"a.json"}}`,
	"old.json":         `{` + seven + `,"$ref":"#/definitions/pair","definitions":{"pair":{"items":[{"type":"string"}],"additionalItems":false}}}`,
	"new.json":         `{` + twenty + `,"prefixItems":[{"type":"string"}]}`,
	"tuple.json":       `{"items":[{"type":"string"}]}`,
	"never.json":       `false`,
	"api.json":         `{"openapi":"3.1.0","components":{"schemas":{"A":{"items":{"$ref":"#/components/schemas/B"}},"B":{"type":"string"}}}}`,
	"typo.json":        `{"requried":[]}`,
	"broken.json":      `{"$ref":"gone.json"}`,
	"remote.json":      `{"$ref":"https://example.com/a.json"}`,
}

func TestBundle(t *testing.T) {
	for _, c := range [][3]string{
		{`{"$id":"https://example.com/order.json","items":{"$ref":"address.json"}}`, `[{"zip":"12345"}]`, `[{"zip":"123456"}]`},
		{`{"$id":"urn:a:b","$ref":"defs/common.json#short"}`, `"a"`, `1`},
		{`{"allOf":[{"$ref":"defs/common.json"},{"$ref":"defs/common.json#/$defs/zip"}]}`, `"a"`, `1`},
		{`{"$ref":"a.json"}`, `{"b":[{"b":[]}]}`, `{"b":[{"b":[1]}]}`},
		{`{"$ref":"a.json","$defs":{"a.json":{"required":["c"]}},"not":{"$ref":"#/$defs/a.json"}}`, `{}`, `{"c":1}`},
		{`{` + twenty + `,"$ref":"old.json"}`, `["a"]`, `["a","b"]`},
		{`{` + seven + `,"$ref":"new.json"}`, `["a"]`, `[1]`},
		{`{"$ref":"tuple.json","dependentRequired":{}}`, `["a"]`, `[1]`},
		{`{"items":{"$ref":"never.json"}}`, `[]`, `[1]`},
		{`{"$ref":"api.json#/components/schemas/A"}`, `["a"]`, `[1]`},
	} {
		loaded := map[string]bool{}
		bundled, err := Bundle(parse(c[0]), func(path string) (jsonvalue.Value, error) {
			if loaded[path] {
				t.Errorf("%s: %s is loaded twice", c[0], path)
			}
			loaded[path] = true
			return schemaFiles.load(path)
		})
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		judge(t, bundled, c[1], c[2])
		if again, err := Bundle(bundled, folder{}.load); err != nil || !again.Equal(bundled) {
			t.Errorf("%s is not self-contained: %v", bundled, err)
		}
	}
}

func TestBundleLeavesOtherSchemasAlone(t *testing.T) {
	for _, doc := range []string{
		`true`, `{"$ref":"#/$defs/a","$defs":{"a":{"const":{"$ref":"a.json"}}}}`, `{"$ref":"a.json","$defs":{"a":{"$id":"a.json"}}}`,
		`{"$ref":"https://example.com/a.json"}`, `{"$ref":"//example.com/a.json"}`, `{"$ref":"/a.json"}`, `{"$ref":"file:a.json"}`,
	} {
		if got, err := Bundle(parse(doc), folder{}.load); err != nil || !got.Equal(parse(doc)) {
			t.Errorf("%s: got %s, %v", doc, got, err)
		}
	}
}

func TestFaultsInOtherFilesAreNamed(t *testing.T) {
	for ref, want := range map[string]string{
		"gone.json":                   `/not/$ref: the reference "gone.json" cannot be loaded: there is no gone.json`,
		"broken.json":                 `/not/$ref: in broken.json, the reference "gone.json" cannot be loaded`,
		"defs/common.json#/$defs/zap": `/not/$ref: the reference "defs/common.json#/$defs/zap" leads nowhere; did you mean "zip"?`,
		"typo.json":                   `/$defs/typo.json/requried: unknown keyword`,
		"remote.json":                 `/$defs/remote.json/allOf/0/$ref: the reference "https://example.com/a.json" names another document`,
	} {
		bundled, err := Bundle(parse(`{"not":{"$ref":"`+ref+`"}}`), schemaFiles.load)
		if err == nil {
			_, err = CompileStrict(bundled)
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}
