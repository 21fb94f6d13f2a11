package audit

import (
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
)

// schemaCache compiles each distinct schema of a definition once.
type schemaCache map[string]*jsonschema.Schema

// accepts reports whether a value is known to satisfy a schema. By the
// protocol, a check that cannot finish is a failed one.
func (c schemaCache) accepts(schema, value jsonvalue.Value) bool {
	if schema.Kind() == jsonvalue.KindBool {
		return schema.Bool()
	}
	key := schema.String()
	compiled, ok := c[key]
	if !ok {
		compiled, _ = jsonschema.CompileEmbedded(schema) // the definition is valid, so it compiles
		c[key] = compiled
	}
	return compiled != nil && compiled.Accepts(value)
}
