package contract

import (
	"slices"
	"strconv"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/suggest"
	"github.com/openverify/openverify/jsonvalue"
)

// A check judges the structure of a value. Its fault has no code yet, since
// that depends on the object in which the value lies.
type check func(value) *Fault

type field struct {
	name     string
	required bool
	check    check
}

const (
	required = true
	optional = false
)

func expected(what string, found value) *Fault {
	return faultf("", "", "expected %s, found %s", what, jsonschema.Brief(found))
}

// object checks that v has the required fields and no unknown one.
func object(v value, what string, fields []field) *Fault {
	if v.Kind() != jsonvalue.KindObject {
		return expected(what, v)
	}
	known, missing := 0, ""
	for _, f := range fields {
		member := v.Get(f.name)
		if member.IsZero() {
			if f.required && missing == "" {
				missing = f.name
			}
			continue
		}
		known++
		if fault := f.check(member); fault != nil {
			return fault.in(f.name)
		}
	}
	switch {
	case known < v.Len():
		return unknownField(v, what, fields)
	case missing != "":
		return faultf("", "", "%s needs the field %q", what, missing)
	}
	return nil
}

func unknownField(v value, what string, fields []field) *Fault {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	for key := range v.Members() {
		if !slices.Contains(names, key) {
			return faultf("", "", "%s has no field %.60q%s", what, key, suggest.Hint(key, names))
		}
	}
	return nil
}

func list(v value, item check) *Fault {
	if v.Kind() != jsonvalue.KindArray {
		return expected("an array", v)
	}
	for i, member := range v.Items() {
		if fault := item(member); fault != nil {
			return fault.in(strconv.Itoa(i))
		}
	}
	return nil
}

func need(ok bool, what string, found value) *Fault {
	if ok {
		return nil
	}
	return expected(what, found)
}

func anything(value) *Fault { return nil }

func text(v value) *Fault { return need(v.Text() != "", "a string that is not empty", v) }

func boolean(v value) *Fault { return need(v.Kind() == jsonvalue.KindBool, "true or false", v) }

func name(v value) *Fault {
	return need(protocol.IsName(v.Text()), `a lower-case name of three or more dotted parts, such as "com.example.check"`, v)
}

func timestamp(v value) *Fault {
	_, ok := protocol.ParseTime(v.Text())
	return need(ok, `a real time in UTC, such as "2026-01-31T09:30:00Z"`, v)
}

func schema(v value) *Fault {
	return need(v.Kind() == jsonvalue.KindObject || v.Kind() == jsonvalue.KindBool, "a JSON Schema, which is an object or a boolean", v)
}

func versions(v value) *Fault {
	seen := map[string]bool{}
	return list(v, func(item value) *Fault {
		if seen[item.Text()] {
			return faultf("", "", "the version %s is listed twice", jsonschema.Brief(item))
		}
		seen[item.Text()] = true
		return text(item)
	})
}

func someVersions(v value) *Fault {
	if v.Len() == 0 {
		return expected("an array of at least one version", v)
	}
	return versions(v)
}

func extensions(v value) *Fault {
	for key := range v.Members() {
		if fault := name(jsonvalue.String(key)); fault != nil {
			return fault
		}
	}
	return need(v.Kind() == jsonvalue.KindObject, "an object", v)
}

// embedded checks a VCP object, with its semantic rules.
func embedded(objectType string, v value) *Fault {
	if _, fault := protocol.Validate(objectType, v); fault != nil {
		return faultf("", fault.Path, "%s (%s)", fault.Message, fault.Code)
	}
	return nil
}

func vector(v value) *Fault {
	if v.Kind() != jsonvalue.KindObject || v.Has("") {
		return expected("an object of named measurements", v)
	}
	for dimension, measurement := range v.Members() {
		if fault := embedded("resource", measurement); fault != nil {
			return fault.in(dimension)
		}
	}
	return nil
}

// Lists reports whether an array of versions holds the given one.
func Lists(versions value, version string) bool {
	for _, item := range versions.Items() {
		if item.Text() == version {
			return true
		}
	}
	return false
}
