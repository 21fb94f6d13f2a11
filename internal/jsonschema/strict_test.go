package jsonschema

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

const seven, twenty = `"$schema":"http://json-schema.org/draft-07/schema#"`, `"$schema":"` + Draft + `"`

// judge checks that a strict schema accepts one value and refuses another.
func judge(t *testing.T, doc jsonvalue.Value, good, bad string) {
	t.Helper()
	schema, refusal := CompileStrict(doc)
	if refusal != nil {
		t.Errorf("%s: %v", doc, refusal)
		return
	}
	if err := schema.Validate(parse(good)); err != nil {
		t.Errorf("%s against %s: %v", good, doc, err)
	}
	if _, ok := errors.AsType[*Mismatch](schema.Validate(parse(bad))); !ok {
		t.Errorf("%s against %s: no mismatch", bad, doc)
	}
}

func TestStrictSchemasJudge(t *testing.T) {
	for _, c := range [][3]string{
		{`{` + seven + `,"$id":"https://example.com/a","$ref":"#/definitions/a","definitions":{"a":{"type":"string"}}}`, `"a"`, `1`},
		{`{"$schema":"https://json-schema.org/draft-07/schema","items":[{"type":"string"}]}`, `["a",1]`, `[1]`},
		{`{"$schema":"http://json-schema.org/draft/2020-12/schema#","prefixItems":[{"type":"string"}]}`, `["a",1]`, `[1]`},
		{`{` + seven + `,"items":{"$ref":"#/$defs/a","title":"A"},"$defs":{"a":{"format":"date"}}}`, `["2026-01-01"]`, `["x"]`},
		{`{` + twenty + `,"type":"string"}`, `"a"`, `1`},
		{`{"$ref":"#/definitions/a","minLength":2,"definitions":{"a":{"type":"string"}}}`, `"ab"`, `"a"`},
		{`{"properties":{"a":{"items":[true],"additionalItems":false}}}`, `{"a":[1]}`, `{"a":[1,2]}`},
		{`{"dependencies":{"a":["b"]}}`, `{"a":1,"b":1}`, `{"a":1}`},
		{`{` + twenty + `,"dependencies":{"a":{"required":["b"]}}}`, `{"a":1,"b":1}`, `{"a":1}`},
		{`{"items":{"$ref":"#a"},"definitions":{"a":{"$id":"#a","type":"string"}}}`, `["a"]`, `[1]`},
		{`{"$ref":"#/x-shared/a","x-shared":{"a":{"format":"int8"}}}`, `1`, `128`},
		{`{"multipleOf":0.01,"x-unit":{"requried":1},"markdownDescription":"","default":{"nullable":1}}`, `19.99`, `19.991`},
		{`{"properties":{"schema":{"type":"string"},"nullable":true}}`, `{"schema":"a"}`, `{"schema":1}`},
	} {
		judge(t, parse(c[0]), c[1], c[2])
	}
}

func TestFormatsAreAsserted(t *testing.T) {
	examples := map[string][2]string{
		"date": {`"2024-02-29"`, `"2026-13-45"`}, "date-time": {`"2026-01-01T10:00:00Z"`, `"2026-01-01 10:00"`},
		"time": {`"10:00:00Z"`, `"25:00:00Z"`}, "duration": {`"P1D"`, `"1d"`}, "semver": {`"1.2.3"`, `"1.2"`},
		"hostname": {`"a.example"`, `"a_b"`}, "idn-hostname": {`"bücher.example"`, `"bü cher"`},
		"email": {`"a@example.com"`, `"@example.com"`}, "idn-email": {`"jörg@bücher.example"`, `"jörg"`},
		"ipv4": {`"192.0.2.1"`, `"192.0.2"`}, "ipv6": {`"2001:db8::1"`, `":::"`},
		"uri": {`"https://example.com/a%20b"`, `"Note: any text"`}, "uri-reference": {`"../a"`, `"a b"`},
		"iri": {`"https://example.com/é"`, `"é"`}, "iri-reference": {`"é"`, `"<é>"`}, "uri-template": {`"/{a}"`, `"/{a"`},
		"uuid": {`"123e4567-e89b-12d3-a456-426614174000"`, `"123"`}, "regex": {`"a+"`, `"("`},
		"json-pointer": {`"/a"`, `"a"`}, "relative-json-pointer": {`"1/a"`, `"/a"`}, "byte": {`"YQ=="`, `"YQ"`},
		"int32": {`-2147483648`, `2147483648`}, "int64": {`9223372036854775807`, `1.5`}, "uint8": {`255`, `-1`},
	}
	for _, name := range libraryFormats {
		if examples[name][0] == "" {
			t.Errorf("%s has no example", name)
		}
	}
	for name, c := range examples {
		judge(t, parse(`{"format":"`+name+`"}`), c[0], c[1])
		judge(t, parse(`{`+seven+`,"format":"`+name+`"}`), `null`, c[1])
	}
	if !MustCompile(`{"format":"date"}`).Accepts(parse(`"x"`)) {
		t.Error("only a strict schema asserts formats")
	}
}

func TestStrictRefusals(t *testing.T) {
	for doc, want := range map[string]string{
		`{"properties":{"a/b":{"requried":[]}}}`:                 `/properties/a~1b/requried: unknown keyword "requried"; did you mean "required"?`,
		`{"items":[{"maxlength":1}]}`:                            `/items/0/maxlength: unknown keyword "maxlength"; did you mean "maxLength"?`,
		`{"definitions":{"a":{"dependencies":{"b":{"min":1}}}}}`: `/definitions/a/dependencies/b/min: unknown keyword "min"; did you mean "minimum"`,
		`{"$ref":"#/x-a","x-a":{"typ":"string"}}`:                `/x-a/typ: unknown keyword`,
		`{"name":{"type":"string"}}`:                             `/name: unknown keyword "name"; the fields of an object go under "properties"`,
		`{"name":"a","strict":true,"schema":{}}`:                 `/schema: unknown keyword "schema": this looks like the wrapper`,
		`{"type":"json_schema","json_schema":{}}`:                `/json_schema: unknown keyword "json_schema": this looks like the wrapper`,
		`{"nullable":true}`:                                      `/nullable: unknown keyword "nullable": it is OpenAPI's`,
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`:  `/$schema: the draft "http://json-schema.org/draft-04/schema#" is not supported`,
		`{` + twenty + `,"not":{` + seven + `}}`:                 `/not/$schema: a $schema inside a schema is ignored`,
		`{` + seven + `,"unevaluatedProperties":false}`:          `/unevaluatedProperties: "unevaluatedProperties" is ignored in draft 7`,
		`{"items":[true],"dependentRequired":{}}`:                `/dependentRequired: "dependentRequired" is ignored in draft 7`,
		`{` + seven + `,"not":{"$ref":"#","minimum":1}}`:         `/not/minimum: draft 7 ignores "minimum" beside "$ref"`,
		`{` + twenty + `,"items":[true]}`:                        `/items: a list under "items" is draft 7`,
		`{"prefixItems":[true],"additionalItems":false}`:         `/additionalItems: "additionalItems" is draft 7`,
		`{"items":{},"additionalItems":false}`:                   `/additionalItems: "additionalItems" is ignored`,
		`{"then":false}`:                                         `/then: "then" is ignored without "if"`,
		`{"minContains":1}`:                                      `/minContains: "minContains" is ignored without "contains"`,
		`{"format":"datetime"}`:                                  `/format: unknown format "datetime"; did you mean "date-time"?`,
		`{"$ref":"#/$defs/adress","$defs":{"address":{}}}`:       `/$ref: the reference "#/$defs/adress" leads nowhere; did you mean "address"?`,
		`{"$ref":"#missing"}`:                                    `/$ref: the reference "#missing" leads nowhere`,
		`{"not":{"$ref":"https://example.com/a"}}`:               `/not/$ref: the reference "https://example.com/a" names another document`,
		`{"type":"text"}`:                                        `/type: not a valid JSON Schema`,
		`{"items":{"pattern":"("}}`:                              `/items/pattern: not a valid JSON Schema`,
		`[]`:                                                     `a schema is an object`,
	} {
		if _, err := CompileStrict(parse(doc)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", doc, err)
		}
	}
}

func TestKeywordsAndFormatsAreFoundOnlyInSchemas(t *testing.T) {
	named, used := parse(`{"properties":{"format":{"const":{"format":"x"}}}}`), parse(`{"items":[{"format":"date","typo":1}]}`)
	if UsesFormat(named) || CheckKeywords(named) != nil || !UsesFormat(used) || CheckKeywords(used) == nil {
		t.Error("a key of the data was taken for a keyword, or the reverse")
	}
}

func TestStrictViolationsNameThePartAtFault(t *testing.T) {
	schema, refusal := CompileStrict(parse(`{"properties":{
		"list":{"items":{"propertyNames":{"maxLength":1}}},
		"optional":{"anyOf":[{"properties":{"a":{"type":"string"}},"type":"object"},{"type":"null"}]},
		"unclear":{"anyOf":[{"minimum":5},{"maximum":0}]}}}`))
	if refusal != nil {
		t.Fatal(refusal)
	}
	mismatch, _ := errors.AsType[*Mismatch](schema.Validate(parse(`{"list":[{"ab":1},{}],"optional":{"a":1},"unclear":1}`)))
	var got []string
	for _, v := range mismatch.Violations {
		got = append(got, v.Pointer+" "+v.Keyword)
	}
	if want := []string{"/list/0 propertyNames", "/optional/a type", "/unclear anyOf"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyASchemaWithoutPatternsIsInterruptible(t *testing.T) {
	for doc, want := range map[string]bool{`{"items":{"minimum":1}}`: true, `{"items":{"pattern":"a"}}`: false, `{"patternProperties":{}}`: false} {
		if schema, _ := CompileStrict(parse(doc)); schema.Interruptible() != want {
			t.Errorf("%s: want %v", doc, want)
		}
	}
}

// Each schema of the suite is tried as it is, and as a file that another names.
func TestStrictOnTheOfficialSuite(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Suite(t, "json-schema", "draft2020-12"), "*.json"))
	ran := 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range parse(string(data)).Items() {
			name, doc := filepath.Base(file)+": "+group.Get("description").Text(), group.Get("schema")
			schema, refusal := CompileStrict(doc)
			if refusal != nil {
				if !slices.ContainsFunc([]string{"is ignored", "never loaded", "localhost:1234"}, func(s string) bool { return strings.Contains(refusal.Message, s) }) {
					t.Errorf("%s: %v", name, refusal)
				}
				continue
			}
			schemas := []*Schema{schema}
			bundled, refusal := Bundle(parse(`{"$ref":"case.json"}`), func(string) (jsonvalue.Value, error) { return doc, nil })
			if refusal == nil {
				schema, refusal = CompileStrict(bundled)
				schemas = append(schemas, schema)
			}
			if refusal != nil {
				if schemas = schemas[:1]; !strings.Contains(refusal.Message, "only in the main schema") {
					t.Errorf("%s, bundled: %v", name, refusal)
				}
			}
			for _, c := range group.Get("tests").Items() {
				ran++
				for i, schema := range schemas {
					if !UsesFormat(doc) && schema.Accepts(c.Get("data")) != c.Get("valid").Bool() {
						t.Errorf("%s, form %d: %s", name, i, c.Get("description").Text())
					}
				}
			}
		}
	}
	if ran < 1200 {
		t.Errorf("ran %d cases", ran)
	}
}

func FuzzStrict(f *testing.F) {
	for _, seed := range []string{`{"$ref":"a.json#/items/0","items":[{"$id":"#a"}]}`, `{"$id":"urn:a","not":{"$ref":"#/x-a"},"x-a":{"format":"uri"}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		doc, err := jsonvalue.Parse([]byte(text))
		if err != nil {
			return
		}
		bundled, _ := Bundle(doc, folder{"a.json": text}.load)
		if schema, refusal := CompileStrict(bundled); refusal == nil {
			schema.Accepts(doc)
		}
	})
}
