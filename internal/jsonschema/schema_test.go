package jsonschema

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/pyregex"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

var parse = jsonvalue.MustParse

func TestOfficialSuite(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(testenv.Suite(t, "json-schema", "draft2020-12"), "*.json"))
	ran, remote := 0, 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, group := range parse(string(data)).Items() {
			name := filepath.Base(file) + ": " + group.Get("description").Text()
			schema, refusal := Compile(group.Get("schema"))
			if refusal != nil {
				if !strings.Contains(refusal.Message, "localhost:1234") {
					t.Errorf("%s: %v", name, refusal)
				}
				remote += group.Get("tests").Len()
				continue
			}
			for _, c := range group.Get("tests").Items() {
				ran++
				var mismatch *Mismatch
				err := schema.Validate(c.Get("data"))
				want := c.Get("valid").Bool()
				if (err == nil) != want || schema.Accepts(c.Get("data")) != want || (err != nil && !errors.As(err, &mismatch)) {
					t.Errorf("%s: %s: %v", name, c.Get("description").Text(), err)
				}
			}
		}
	}
	if ran < 1250 {
		t.Errorf("ran %d cases and left out %d that need another document", ran, remote)
	}
}

func TestMismatchNamesPlaceAndKeyword(t *testing.T) {
	schema := MustCompile(`{"required":["id"],"additionalProperties":false,"$defs":{"price":{"minimum":0.5}},
		"properties":{"id":true,"items":{"items":{"properties":{"a/b":{"$ref":"#/$defs/price"}}}}}}`)
	value := parse(`{"z":1,"itmes":2,"items":[{},{},{"a/b":0},{},{},{},{},{},{},{},{"a/b":-9007199254740993}]}`)
	want := []Violation{
		{"", "additionalProperties", `unexpected "itmes", "z"; did you mean "items"?`, "itmes"},
		{"", "required", `missing "id"`, ""},
		{"/items/2/a~1b", "minimum", "0 is below 0.5", ""},
		{"/items/10/a~1b", "minimum", "-9007199254740993 is below 0.5", ""},
	}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			var got *Mismatch
			if err := schema.Validate(value); !errors.As(err, &got) || !slices.Equal(got.Violations, want) {
				t.Errorf("got %#v", err)
			}
		})
	}
	wg.Wait()
}

func TestNumbersAreExact(t *testing.T) {
	if !MustCompile(`{"multipleOf":0.01}`).Accepts(parse(`19.99`)) {
		t.Error("19.99 is a multiple of 0.01")
	}
	if MustCompile(`{"maximum":9007199254740992}`).Accepts(parse(`9007199254740993`)) {
		t.Error("a big integer was rounded")
	}
}

func TestACheckThatCannotFinishIsNeitherPassNorMismatch(t *testing.T) {
	var bomb strings.Builder
	for i := range 60 {
		fmt.Fprintf(&bomb, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for name, c := range map[string][2]string{
		"loop":            {`{"$ref":"#"}`, `1`},
		"loop under not":  {`{"not":{"$ref":"#"}}`, `1`},
		"mutual loop":     {`{"not":{"$ref":"#/$defs/a"},"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`, `1`},
		"dynamic loop":    {`{"$dynamicAnchor":"a","not":{"$dynamicRef":"#a"}}`, `1`},
		"doubling":        {`{"$ref":"#/$defs/d0","$defs":{` + bomb.String() + `"d60":true}}`, `1`},
		"doubling inward": {`{"items":{"allOf":[{"$ref":"#"},{"$ref":"#"}]}}`, strings.Repeat("[", 60) + strings.Repeat("]", 60)},
		"backtracking":    {`{"not":{"pattern":"^(a|aa)+\\1$"}}`, `"` + strings.Repeat("a", 80) + `!"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mismatch *Mismatch
			if err := MustCompile(c[0]).Validate(parse(c[1])); err == nil || errors.As(err, &mismatch) {
				t.Errorf("got %v", err)
			}
		})
	}
	if !MustCompile(`{"anyOf":[{"type":"string"},{"$ref":"#"}]}`).Accepts(parse(`"a"`)) {
		t.Error("a loop that the value never reaches must not matter")
	}
}

func TestEmbeddedSubset(t *testing.T) {
	for doc, wantPointer := range map[string]string{
		`{"$id":"urn:a:b","$ref":"#/$defs/a%20b","$defs":{"a b":{"const":{"$ref":"x"}}}}`: "accepted",
		`{"$ref":"#/definitions/a","definitions":{"a":true},"unknown":{"$anchor":"a"}}`:   "accepted",
		`{"pattern":"(?P<a>x)(?=y)(?P=a)"}`:                                               "accepted",
		`{"$ref":"#/definitions/a","definitions":{"a":{}}}`:                               "/$ref",
		`{"$ref":"#/$defs/missing"}`:                                                      "/$ref",
		`{"items":{"$ref":"file:///etc/hostname"}}`:                                       "/items/$ref",
		`{"properties":{"a":{"$anchor":"a"}}}`:                                            "/properties/a/$anchor",
		`{"allOf":[{"$id":"urn:a:b"}]}`:                                                   "/allOf/0/$id",
		`{"$schema":"http://json-schema.org/draft-07/schema#"}`:                           "/$schema",
		`{"pattern":"\\p{L}"}`:                                                            "/pattern",
		`{"type":"text"}`:                                                                 "/type",
		`{"required":["a","a"]}`:                                                          "/required",
	} {
		got := "accepted"
		if _, err := CompileEmbedded(parse(doc)); err != nil {
			got = err.Pointer
		}
		if got != wantPointer {
			t.Errorf("%s: got %q, want %q", doc, got, wantPointer)
		}
	}
}

func TestOtherDocumentsAreNeverLoaded(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`true`), 0o600); err != nil {
		t.Fatal(err)
	}
	doc := jsonvalue.Object(jsonvalue.Pair("$ref", jsonvalue.String("file://"+filepath.ToSlash(file))))
	if _, err := Compile(doc); err == nil || !strings.Contains(err.Message, "never loaded") {
		t.Errorf("got %v", err)
	}
}

func TestSimpleSchemasAgreeWithTheLibrary(t *testing.T) {
	literal := rapid.Map(rapid.SampledFrom([]string{
		`null`, `true`, `false`, `1`, `1.0`, `1.5`, `1e300`, `"a"`, `"integer"`, `"number"`, `"object"`, `[]`, `["a"]`, `["a","a"]`,
		`["string","null"]`, `["array","x"]`, `[1,true]`, `{}`, `{"a":1}`, `{"a":"a","b":[1.5]}`, `{"a":false}`, `{"a":{"type":"integer"}}`,
	}), parse)
	keyword := rapid.SampledFrom([]string{"type", "const", "enum", "required", "items", "properties", "additionalProperties", "title"})
	testenv.Property(t, 3000, func(t *rapid.T) {
		doc, _ := jsonvalue.Of(rapid.MapOfN(keyword, literal, 1, 2).Draw(t, "schema"))
		fast := compileSimple(doc)
		if fast == nil {
			return
		}
		slow, err := newValidator(doc, dialect{patterns: pyregex.Compile})
		if err != nil {
			t.Fatalf("%s is no schema: %v", doc, err)
		}
		for _, value := range rapid.SliceOfN(literal, 8, 8).Draw(t, "values") {
			if err := slow.validate(context.Background(), value); fast.accepts(value) != (err == nil) {
				t.Fatalf("%s against %s: the library says %v", value, doc, err)
			}
		}
	})
}
