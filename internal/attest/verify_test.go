package attest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

func TestFirstVersionStillVerifies(t *testing.T) {
	keys := append(public(otherKey), must(ParsePublicKey(fixture("signer.pub"))))
	for name, c := range map[string]struct {
		evidence Evidence
		status   string
	}{"run": {ofRun(fixture("run.json")), "FAIL"}, "batch": {ofBatch(batchRecords()...), "ERROR"}} {
		envelope := must(ParseEnvelope(must(jsonvalue.Parse(fixture(name + ".dsse.json")))))
		r := must(Verify(envelope, keys, c.evidence, Demands{}))
		expect(t, name, r)
		// As "openssl pkey -pubin -outform DER | sha256sum" gives it.
		if r.Status != c.status || r.KeyID != "sha256:dec53abbd4c9913e11ce02b6ab66a9935edc9d424c91f9f5de55dca48d32bbae" {
			t.Errorf("%s: the status is %s and the key %s", name, r.Status, r.KeyID)
		}
	}
}

func TestRunStatement(t *testing.T) {
	want := jsonvalue.MustParse(`{
		"_type": "https://in-toto.io/Statement/v1",
		"subject": [{"name": "01a2ac96-cb1e-7ead-a9b4-a46f7b2fa5de",
			"digest": {"sha256": "3e1ee30f4cc36e9189ad97c0e68d1827a5e7f6425ddd679d69dd87b654da4cc3"}}],
		"predicateType": "https://github.com/openverify/openverify/attestation/run/v1",
		"predicate": {
			"run_id": "01a2ac96-cb1e-7ead-a9b4-a46f7b2fa5de",
			"status": "FAIL",
			"definition": {"id": "text", "version": "1", "digest": "sha256:17bac613a506f06d6a5938b44c9c987f43c5d653d0c75bea6801150cfb4ac1bf"},
			"inputs_digest": "sha256:3b023ec91bb5918f95d2572919d2da2c2f127a31b0830e16ee296e8759bef7bb",
			"started_at": "2026-12-25T09:44:53.278223+00:00",
			"finished_at": "2026-12-25T09:44:53.278300+00:00"}}`)
	if got := payloadOf(must(SignRun(testKey, fixture("run.json")))); !got.Equal(want) {
		t.Errorf("got %s", got)
	}
}

// pointers returns the place of every value within v.
func pointers(at string, v jsonvalue.Value) (all []string) {
	for key, value := range v.Members() {
		all = slices.Concat(all, []string{at + "/" + key}, pointers(at+"/"+key, value))
	}
	for _, item := range v.Items() {
		all = slices.Concat(all, []string{at + "/0"}, pointers(at+"/0", item))
	}
	return all
}

// alterations returns wrong values for a place: none, another type, and a near miss.
func alterations(v jsonvalue.Value) []jsonvalue.Value {
	wrong := []jsonvalue.Value{{}, jsonvalue.Null(), jsonvalue.Bool(true)}
	switch v.Kind() {
	case jsonvalue.KindString:
		return append(wrong, jsonvalue.String(v.Text()+"0"))
	case jsonvalue.KindNumber:
		n, _ := v.Int()
		return append(wrong, jsonvalue.Int(n+1), jsonvalue.Int(n-1))
	case jsonvalue.KindArray:
		return append(wrong, jsonvalue.Array(v.Index(0), v.Index(0)))
	}
	return append(wrong, v.With("approved", jsonvalue.Bool(true)))
}

func TestEachAlteredFieldIsRefused(t *testing.T) {
	facts := batchFacts()
	batch := must(SignBatch(testKey, facts, each(batchRecords()...)))
	for name, c := range map[string]struct {
		envelope jsonvalue.Value
		evidence Evidence
		trusted  []string // where only the signature stands behind a well-formed value
	}{
		"run":             {must(SignRun(testKey, fixture("run.json"))), ofRun(fixture("run.json")), nil},
		"batch and facts": {batch, Evidence{Records: each(batchRecords()...), Batch: &facts}, nil},
		"batch":           {batch, ofBatch(batchRecords()...), []string{"/subject/0/name", "/predicate/batch_id", "/predicate/tolerance"}},
	} {
		good := payloadOf(c.envelope)
		expect(t, name, verify(signed(good), c.evidence))
		for _, pointer := range pointers("", good) {
			for _, wrong := range alterations(good.At(pointer)) {
				altered := set(good, pointer, wrong)
				payload := jsonvalue.String(base64.StdEncoding.EncodeToString(altered.AppendJSON(nil)))
				expect(t, name+pointer, verify(c.envelope.With("payload", payload), c.evidence), CodeSignature)

				trusted := slices.Contains(c.trusted, pointer) && wrong.Kind() == good.At(pointer).Kind()
				if r := verify(signed(altered), c.evidence); r.Verified != trusted || !trusted && r.Status != "" {
					t.Errorf("%s, signed with %s at %s: %+v", name, wrong, pointer, r)
				}
			}
		}
	}
}

func TestFindingsOfARun(t *testing.T) {
	record := fixture("run.json")
	envelope := must(SignRun(testKey, record))
	good := payloadOf(envelope)
	with := func(pointer, value string) jsonvalue.Value {
		return signed(set(good, pointer, jsonvalue.String(value)))
	}
	for name, c := range map[string]struct {
		envelope jsonvalue.Value
		code     string
	}{
		"another key":           {must(SignRun(otherKey, record)), CodeSignature},
		"no signature":          {envelope.With("signatures", jsonvalue.Array()), CodeSignature},
		"empty signature":       {set(envelope, "/signatures/0/sig", jsonvalue.String("")), CodeSignature},
		"changed payload type":  {envelope.With("payloadType", jsonvalue.String("application/json")), CodeSignature},
		"another payload type":  {seal(testKey, "application/json", good.AppendJSON(nil)), CodeType},
		"a repeated key":        {seal(testKey, payloadType, append([]byte(`{"predicate":{},`), good.AppendJSON(nil)[1:]...)), CodeType},
		"an older statement":    {with("/_type", "https://in-toto.io/Statement/v0.1"), CodeType},
		"a newer predicate":     {with("/predicateType", "https://github.com/openverify/openverify/attestation/run/v2"), CodeType},
		"another digest":        {with(subjectPointer, strings.Repeat("0", 64)), CodeDigest},
		"a FAIL signed as PASS": {with(statusPointer, "PASS"), CodeClaim},
	} {
		expect(t, name, verify(c.envelope, ofRun(record)), c.code)
	}

	var indented bytes.Buffer
	if err := json.Indent(&indented, record, "", "\t"); err != nil {
		t.Fatal(err)
	}
	expect(t, "indented", verify(envelope, ofRun(indented.Bytes())))
	sound := must(jsonvalue.Parse(record)).With("initial_context", jsonvalue.MustParse(`{"a":1}`))
	expect(t, "a change that no audit sees", verify(envelope, ofRun(sound.AppendJSON(nil))), CodeDigest)

	forged := bytes.Replace(record, []byte(`"status":"FAIL"`), []byte(`"status":"PASS"`), 1)
	_, err := SignRun(testKey, forged)
	expectError(t, err, "fails the audit, so it was not signed: STATUS at /extensions/0/data/status")
	expect(t, "forged and signed", verify(signed(must(examine(forged)).statement()), ofRun(forged)), CodeAudit)
}

func TestDemands(t *testing.T) {
	definition := func(record []byte) *protocol.Definition {
		d, fault := protocol.LoadDefinition(must(jsonvalue.Parse(record)).Get("definition"))
		if fault != nil {
			t.Fatal(fault)
		}
		return d
	}
	check := func(envelope jsonvalue.Value, evidence Evidence, demands Demands) (Report, error) {
		return Verify(must(ParseEnvelope(envelope)), public(testKey), evidence, demands)
	}
	pass, fail := batchRecords()[0], batchRecords()[1]
	same, other := definition(fail), definition(fixture("run.json"))
	passed, failed := must(SignRun(testKey, pass)), must(SignRun(testKey, fail))
	expect(t, "all met", must(check(passed, ofRun(pass), Demands{Definition: same, Pass: true})))
	expect(t, "a FAIL", must(check(failed, ofRun(fail), Demands{Pass: true})), CodeNotPassed)
	expect(t, "another definition", must(check(passed, ofRun(pass), Demands{Definition: other, Pass: true})), CodeDefinition)

	batch, records, dataset := must(SignBatch(testKey, batchFacts(), each(pass))), ofBatch(pass), batchFacts().DatasetDigest
	expect(t, "the dataset", must(check(batch, records, Demands{Definition: same, DatasetDigest: dataset})))
	expect(t, "another dataset", must(check(batch, records, Demands{DatasetDigest: "sha256:" + strings.Repeat("0", 64)})), CodeDataset)
	expect(t, "a batch's definition", must(check(batch, records, Demands{Definition: other})), CodeDefinition)
	expect(t, "an ERROR", must(check(batch, records, Demands{Pass: true})), CodeNotPassed)

	_, err := check(passed, ofRun(pass), Demands{DatasetDigest: dataset})
	expectError(t, err, "has no dataset")
	_, err = check(passed, records, Demands{})
	expectError(t, err, "attests one run")
	_, err = check(batch, ofRun(pass), Demands{})
	expectError(t, err, "attests a batch")
}

func FuzzSignedPayload(f *testing.F) {
	record := batchRecords()[0]
	f.Add(payloadOf(must(SignRun(testKey, record))).String())
	f.Add(payloadOf(must(SignBatch(testKey, batchFacts(), each(record)))).String())
	evidence := ofRun(record)
	evidence.Records = each(record)
	f.Fuzz(func(t *testing.T, payload string) {
		r := verify(seal(testKey, payloadType, []byte(payload)), evidence)
		if failed, _ := r.Predicate.At("/counts/FAIL").Int(); failed != 0 || r.Verified && r.Status != "PASS" && r.Status != "ERROR" {
			t.Errorf("verified %s", payload)
		}
	})
}
