// Package attest signs run records and batches, and verifies what it signed.
//
// An attestation is a DSSE envelope, signed with Ed25519, around an in-toto
// Statement. The statement is a function of the records: to verify one is to
// build it again and compare, so no claim in it can go unchecked by oversight.
//
// Envelopes are kept for good. A change to a predicate takes a new type URI, and
// the old one must go on verifying. docs/attest.md gives the formats.
package attest

import (
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
)

const (
	payloadType    = "application/vnd.in-toto+json"
	statementType  = "https://in-toto.io/Statement/v1"
	runPredicate   = "https://github.com/openverify/openverify/attestation/run/v1"
	batchPredicate = "https://github.com/openverify/openverify/attestation/batch/v1"
)

func statement(subjectName, subjectHex, predicateType string, predicate jsonvalue.Value) jsonvalue.Value {
	subject := jsonvalue.Object(text("name", subjectName), jsonvalue.Pair("digest", jsonvalue.Object(text("sha256", subjectHex))))
	return jsonvalue.Object(
		text("_type", statementType),
		jsonvalue.Pair("subject", jsonvalue.Array(subject)),
		text("predicateType", predicateType),
		jsonvalue.Pair("predicate", predicate),
	)
}

func text(key, s string) jsonvalue.Member { return jsonvalue.Pair(key, jsonvalue.String(s)) }

func number(key string, n int64) jsonvalue.Member { return jsonvalue.Pair(key, jsonvalue.Int(n)) }

// describe returns a value for a message, with room for a digest.
func describe(v jsonvalue.Value) string {
	const room = 100
	switch s := v.String(); {
	case v.IsZero():
		return "nothing"
	case len(s) > room:
		return fmt.Sprintf("%.*s...", room, s)
	default:
		return s
	}
}
