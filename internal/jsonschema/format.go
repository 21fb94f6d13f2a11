package jsonschema

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"
	"unicode"

	lib "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

// UsesFormat reports whether a schema has a "format" anywhere. Only
// [CompileStrict] asserts formats.
func UsesFormat(doc jsonvalue.Value) bool {
	return slices.ContainsFunc(newDocument(doc).subschemas, func(s subschema) bool { return s.Has("format") })
}

// libraryFormats are asserted as the library asserts them.
var libraryFormats = []string{
	"date", "date-time", "time", "duration", "hostname", "ipv4", "ipv6", "uuid",
	"uri-template", "json-pointer", "relative-json-pointer", "regex", "semver",
}

// ownFormats are those that the library lacks, or is too kind about: it takes
// "Note: any text" for a URI, and "@example.com" for an address.
var ownFormats = sync.OnceValue(func() map[string]func(any) error {
	email, uri, reference := libraryFormat("email"), libraryFormat("uri"), libraryFormat("uri-reference")
	anything := func(any) error { return nil }
	formats := map[string]func(any) error{
		"email":         onStrings(hasLocalPart, email),
		"idn-email":     onStrings(hasLocalPart, international(email)),
		"idn-hostname":  onStrings(international(libraryFormat("hostname"))),
		"uri":           onStrings(uriCharacters, uri),
		"uri-reference": onStrings(uriCharacters, reference),
		"iri":           onStrings(iriCharacters, uri),
		"iri-reference": onStrings(iriCharacters, reference),

		// The rest are OpenAPI's. These four only say how to store or show a value.
		"float": anything, "double": anything, "password": anything, "binary": anything,
		"byte": onStrings(isBase64),
	}
	for _, bits := range []uint{8, 16, 32, 64} {
		size := new(big.Int).Lsh(big.NewInt(1), bits)
		half := new(big.Int).Rsh(size, 1)
		formats[fmt.Sprint("int", bits)] = wholeNumberIn(new(big.Int).Neg(half), half)
		formats[fmt.Sprint("uint", bits)] = wholeNumberIn(new(big.Int), size)
	}
	return formats
})

func formatProblem(name string) string {
	if slices.Contains(libraryFormats, name) || ownFormats()[name] != nil {
		return ""
	}
	hint := suggest.Hint(name, slices.Concat(libraryFormats, slices.Sorted(maps.Keys(ownFormats()))))
	if hint == "" {
		hint = `; use "pattern" to check it, or "x-format" to keep it as a note`
	}
	return fmt.Sprintf("unknown format %q%s", name, hint)
}

// libraryFormat returns the library's check, which it gives out only in a schema.
func libraryFormat(name string) func(string) error {
	compiler := lib.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(base, map[string]any{"format": name}); err != nil {
		panic(err)
	}
	format := compiler.MustCompile(base).Format
	return func(text string) error { return format.Validate(text) }
}

// onStrings makes a format of some checks. As any format does, it lets values of
// other types pass.
func onStrings(checks ...func(string) error) func(any) error {
	return func(value any) (err error) {
		text, ok := value.(string)
		for i := 0; ok && err == nil && i < len(checks); i++ {
			err = checks[i](text)
		}
		return err
	}
}

func hasLocalPart(address string) error {
	if strings.HasPrefix(address, "@") {
		return errors.New("nothing comes before the @")
	}
	return nil
}

// international lets a check of ASCII names take the letters of any script. It
// does not apply IDNA's finer rules on which of them may stand together.
func international(check func(string) error) func(string) error {
	return func(text string) error {
		return check(strings.Map(func(c rune) rune {
			if c > unicode.MaxASCII && unicode.In(c, unicode.L, unicode.M, unicode.Nd) {
				return 'a'
			}
			return c
		}, text))
	}
}

func uriCharacters(text string) error {
	return refuseCharacter(text, func(c rune) bool { return c > unicode.MaxASCII || neverInURI(c) })
}

func iriCharacters(text string) error { return refuseCharacter(text, neverInURI) }

func neverInURI(c rune) bool { return unicode.IsControl(c) || strings.ContainsRune(" \"<>\\^`{|}", c) }

func refuseCharacter(text string, bad func(rune) bool) error {
	for _, c := range text {
		if bad(c) {
			return fmt.Errorf("%q must be percent-encoded", c)
		}
	}
	return nil
}

func isBase64(text string) error {
	_, err := base64.StdEncoding.DecodeString(text)
	return err
}

// wholeNumberIn returns the format of the integers from low up to, but not
// including, high.
func wholeNumberIn(low, high *big.Int) func(any) error {
	return func(value any) error {
		number, ok := value.(json.Number)
		if !ok {
			return nil
		}
		if n, ok := new(big.Rat).SetString(string(number)); !ok || !n.IsInt() || n.Num().Cmp(low) < 0 || n.Num().Cmp(high) >= 0 {
			return fmt.Errorf("it is not a whole number from %s to %s", low, new(big.Int).Sub(high, big.NewInt(1)))
		}
		return nil
	}
}
