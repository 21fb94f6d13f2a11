package attest

import (
	"crypto/ed25519"
	"fmt"

	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/internal/digest"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// SignRun returns the envelope for the JSON text of a run record, whatever its
// status. It refuses a record that fails the audit. For a text that is no record
// the error is that of [audit.Record].
func SignRun(key ed25519.PrivateKey, record []byte) (jsonvalue.Value, error) {
	r, err := examine(record)
	if err != nil {
		return jsonvalue.Value{}, err
	}
	if len(r.audit.Findings) > 0 {
		return jsonvalue.Value{}, fmt.Errorf(`the record fails the audit, so it was not signed: %s; "openverify audit" lists all that is wrong`,
			auditMessage(r.audit.Findings[0]))
	}
	return seal(key, payloadType, r.statement().AppendJSON(nil)), nil
}

// A run is a record that has been audited, though it may have failed.
type run struct {
	record     jsonvalue.Value
	digest     digest.Digest
	definition jsonvalue.Value // as a predicate names it; absent if it is malformed
	audit      audit.Report
}

func examine(data []byte) (r run, err error) {
	if r.audit, err = audit.Record(data); err != nil {
		return r, err
	}
	if r.record, err = jsonvalue.Parse(data); err != nil {
		return r, err
	}
	r.digest = digest.Of(r.record)
	// In normal form, a definition has one digest whether or not it spells out its defaults.
	if normal, fault := protocol.Normalize("verification-definition", r.record.Get("definition")); fault == nil {
		r.definition = jsonvalue.Object(
			jsonvalue.Pair("id", normal.Get("id")),
			jsonvalue.Pair("version", normal.Get("version")),
			text("digest", digest.Of(normal).String()),
		)
	}
	return r, nil
}

func (r run) statement() jsonvalue.Value {
	return statement(r.audit.RunID, r.digest.Hex(), runPredicate, jsonvalue.Object(
		text("run_id", r.audit.RunID),
		text("status", r.audit.Status),
		jsonvalue.Pair("definition", r.definition),
		text("inputs_digest", digest.Of(r.record.Get("run_inputs")).String()),
		jsonvalue.Pair("started_at", r.record.Get("started_at")),
		jsonvalue.Pair("finished_at", r.record.Get("finished_at")),
	))
}

func auditMessage(f audit.Finding) string {
	if f.Pointer == "" {
		return fmt.Sprintf("%s: %s", f.Code, f.Message)
	}
	return fmt.Sprintf("%s at %s: %s", f.Code, f.Pointer, f.Message)
}
