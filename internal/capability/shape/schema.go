package shape

import (
	"context"
	"errors"
	"fmt"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
)

func prepareSchema(config jsonvalue.Value) (capability.Judge, error) {
	schema, refusal := jsonschema.CompileStrict(config.Get("schema"))
	if refusal != nil {
		return capability.Judge{}, fmt.Errorf("the schema is refused: %w", refusal)
	}
	concerns := jsonschema.Concerns(schema.Document())
	return capability.Judge{Inline: schema.Interruptible(), Call: func(ctx context.Context, value jsonvalue.Value, r *capability.Report) error {
		err := schema.ValidateContext(ctx, value)
		mismatch, ok := errors.AsType[*jsonschema.Mismatch](err)
		if err == nil && !concerns.Allow(value) {
			r.Doubt(capability.Finding{Code: "schema_silent", Message: fmt.Sprintf(`the schema says nothing about a value of the type %s; give it a "type"`, value.Kind())})
		}
		if !ok {
			return err
		}
		for _, v := range mismatch.Violations {
			r.Fail(violation(v))
		}
		return nil
	}}, nil
}

func violation(v jsonschema.Violation) capability.Finding {
	f := capability.Finding{
		Code: "schema_violation", Message: v.Message, Pointer: v.Pointer,
		Data: []jsonvalue.Member{jsonvalue.Pair("keyword", jsonvalue.String(v.Keyword))},
	}
	if v.Keyword != "false" { // which is a schema, and no keyword
		f.Message = v.Keyword + ": " + v.Message
	}
	return f
}
