package attest

import (
	"crypto/ed25519"
	"errors"
	"iter"
	"strconv"

	"github.com/openverify/openverify/internal/digest"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// Places in a statement.
const (
	subjectPointer    = "/subject/0/digest/sha256"
	rootPointer       = "/predicate/merkle_root"
	statusPointer     = "/predicate/status"
	definitionPointer = "/predicate/definition/digest"
)

// maxFaultyRecords is how many of a batch's records have their findings listed.
const maxFaultyRecords = 20

// Evidence is what an envelope is held against. Only the signed statement tells
// a run from a batch, so a caller may offer both, and one is read.
type Evidence struct {
	Record  func() ([]byte, error)   // of a run
	Records iter.Seq2[[]byte, error] // of a batch, as for [SignBatch]
	Batch   *Batch                   // the batch's facts, if they are known apart from the envelope
}

// Demands are what the verifier asks beyond a true statement. A zero field asks nothing.
type Demands struct {
	Definition    *protocol.Definition
	DatasetDigest string // of a batch
	Pass          bool
}

// Verify checks that one of the keys signed the envelope, and that all it says
// follows from the evidence. An error means that the evidence could not be read,
// or that it or the demands are for the other kind of attestation.
func Verify(envelope Envelope, keys []ed25519.PublicKey, evidence Evidence, demands Demands) (Report, error) {
	r := &Report{Findings: []Finding{}, Checked: []string{}, NotChecked: []string{}}
	signed, ok := r.open(envelope, keys)
	if !ok {
		r.trusted("everything else")
		return *r, nil
	}
	var err error
	if signed.Get("predicateType").Text() == runPredicate {
		err = r.checkRun(signed, evidence, demands)
	} else {
		err = r.checkBatch(signed, evidence, demands)
	}
	if err != nil {
		return Report{}, err
	}
	r.checkDefinition(signed, demands.Definition)
	if len(r.Findings) == 0 {
		r.Status, r.Predicate = signed.At(statusPointer).Text(), signed.Get("predicate")
		r.checkPass(demands.Pass)
	}
	r.Verified = len(r.Findings) == 0
	return *r, nil
}

// open returns the statement if it is signed and of a type that we know. The
// payload is not parsed until then.
func (r *Report) open(envelope Envelope, keys []ed25519.PublicKey) (signed jsonvalue.Value, ok bool) {
	key := envelope.signer(keys)
	if key == nil {
		r.find(CodeSignature, "", "no key that was given signed this envelope: it was signed with another key, or changed since")
		return signed, false
	}
	r.KeyID = keyID(key)
	r.checked("the signature, by the key %s", r.KeyID)

	signed, err := jsonvalue.Parse(envelope.payload)
	switch predicateType := signed.Get("predicateType"); {
	case envelope.payloadType != payloadType:
		r.find(CodeType, "", "the payload's type is %s, where %q is due", describe(jsonvalue.String(envelope.payloadType)), payloadType)
	case err != nil:
		r.find(CodeType, "", "the payload is not strict JSON: %v", err)
	case signed.Get("_type").Text() != statementType:
		r.find(CodeType, "/_type", "the statement's type is %s, where %q is due", describe(signed.Get("_type")), statementType)
	case predicateType.Text() != runPredicate && predicateType.Text() != batchPredicate:
		r.find(CodeType, "/predicateType", "the predicate's type is %s, which this version of openverify does not know", describe(predicateType))
	default:
		r.checked("the types of the payload, the statement and the predicate")
		return signed, true
	}
	return signed, false
}

func (r *Report) checkRun(signed jsonvalue.Value, evidence Evidence, demands Demands) error {
	if demands.DatasetDigest != "" {
		return errors.New("the envelope attests one run, which has no dataset to compare")
	}
	if evidence.Record == nil {
		return errors.New("the envelope attests one run, not a batch")
	}
	data, err := evidence.Record()
	if err != nil {
		return err
	}
	run, err := examine(data)
	if err != nil {
		return err
	}
	r.checked("the record's digest, and every claim in the statement")
	if stated := signed.At(subjectPointer); stated.Text() != run.digest.Hex() {
		r.find(CodeDigest, subjectPointer, "this is not the record that was signed: its digest is %q, and the statement has %s", run.digest.Hex(), describe(stated))
	}
	r.compare("", signed, run.statement(), subjectPointer)
	for _, f := range run.audit.Findings {
		r.find(CodeAudit, f.Pointer, "the record fails the audit: %s", auditMessage(f))
	}
	for _, what := range run.audit.Checked {
		r.checked("by audit, %s", what)
	}
	r.NotChecked = append(r.NotChecked, run.audit.NotChecked...)
	return nil
}

func (r *Report) checkBatch(signed jsonvalue.Value, evidence Evidence, demands Demands) error {
	if evidence.Records == nil {
		return errors.New("the envelope attests a batch, not one run")
	}
	b := statedBatch(signed)
	if evidence.Batch != nil {
		b = *evidence.Batch
	}
	if why := b.malformed(); why != "" {
		r.find(CodeClaim, "/predicate", "the batch is malformed: %s", why)
		r.trusted("the records and the dataset")
		return nil
	}
	t, err := r.checkRecords(b, evidence.Records)
	if err != nil {
		return err
	}
	r.checked("the Merkle root over the records in their order, the number of rows and the count of each status")
	if stated, root := signed.At(rootPointer), t.tree.root().String(); stated.Text() != root {
		r.find(CodeDigest, rootPointer, "these are not the records that were signed, in their order: their Merkle root is %q, and the statement has %s", root, describe(stated))
	}
	r.compare("", signed, b.statement(t), rootPointer)
	r.checkStatus(b, t)
	r.checkDataset(b, demands.DatasetDigest)
	if evidence.Batch == nil {
		r.trusted("the batch's id, times and tolerance, and the dataset's name")
	}
	if b.RowsWithoutRecord > 0 {
		r.trusted("the rows that have no record and count as ERROR (%d), and where they stood", b.RowsWithoutRecord)
	}
	return nil
}

func (r *Report) checkRecords(b Batch, records iter.Seq2[[]byte, error]) (*tally, error) {
	t, faulty := newTally(b.RowsWithoutRecord), 0
	for run, err := range examineAll(records) {
		if err != nil {
			return nil, err
		}
		if findings := t.add(run); len(findings) > 0 {
			if faulty++; faulty <= maxFaultyRecords {
				r.Findings = append(r.Findings, findings...)
			}
		}
	}
	if faulty > maxFaultyRecords {
		r.find(CodeAudit, "", "%d records have findings, and only those of the first %d are listed", faulty, maxFaultyRecords)
	}
	r.checked("the audit of each record (%d), and that all are of one definition", t.tree.leaves)
	r.trusted("what an audit takes on trust: that the runs took place, and that their providers were right")
	return t, nil
}

func (r *Report) checkStatus(b Batch, t *tally) {
	if why := b.contradicts(t); why != "" {
		r.find(CodeClaim, statusPointer, "the batch does not add up: %s", why)
	}
	if b.Tolerance.Len() > 0 && len(possibleStatuses(t.counts, true)) > 1 {
		r.trusted("that the tolerance %s was applied rightly to the rows that did not pass", describe(b.Tolerance))
	} else {
		r.checked("that the batch's status follows from the counts")
	}
}

func (r *Report) checkDataset(b Batch, demanded string) {
	r.trusted("that the records' inputs are the dataset's rows")
	r.trusted("that each row was run in this batch; one that was reused or not retried has the time of its own run")
	if demanded == "" {
		r.trusted("that the dataset %q, %s, is the one you meant", b.Dataset, b.DatasetDigest)
		return
	}
	r.checked("the dataset's digest")
	if demanded != b.DatasetDigest {
		r.find(CodeDataset, subjectPointer, "this is not the dataset that was checked: its digest is %s, and the batch's was %s", demanded, b.DatasetDigest)
	}
}

func (r *Report) checkDefinition(signed jsonvalue.Value, demanded *protocol.Definition) {
	id, stated := signed.At("/predicate/definition/id"), signed.At(definitionPointer)
	if demanded == nil {
		r.trusted("that the definition %s is the one you meant", describe(id))
		return
	}
	r.checked("that the definition is the one demanded")
	if want := digest.Of(demanded.Value).String(); stated.Text() != want {
		r.find(CodeDefinition, definitionPointer, "the definition that ran is %s with the digest %s, and the one demanded is %s with %q",
			describe(id), describe(stated), describe(demanded.Value.Get("id")), want)
	}
}

func (r *Report) checkPass(demanded bool) {
	if !demanded {
		return
	}
	r.checked("whether the status is PASS")
	if r.Status != "PASS" {
		r.find(CodeNotPassed, statusPointer, "the attestation is genuine, but the status is %s, and PASS was demanded", r.Status)
	}
}

// compare finds each place at which the statement is not what the evidence gives,
// except the one that has a finding of its own. A claim that we do not know is
// such a place: to pass over it would be to call it verified.
func (r *Report) compare(pointer string, stated, due jsonvalue.Value, except string) {
	switch {
	case pointer == except, stated.Equal(due):
	case stated.Kind() == jsonvalue.KindObject && due.Kind() == jsonvalue.KindObject:
		for key, value := range due.Members() {
			r.compare(pointer+jsonvalue.Pointer(key), stated.Get(key), value, except)
		}
		for key := range stated.Members() {
			if !due.Has(key) {
				r.find(CodeClaim, pointer+jsonvalue.Pointer(key), "nothing bears out the claim %q", key)
			}
		}
	case stated.Kind() == jsonvalue.KindArray && due.Kind() == jsonvalue.KindArray && stated.Len() == due.Len():
		for i, item := range due.Items() {
			r.compare(pointer+"/"+strconv.Itoa(i), stated.Index(i), item, except)
		}
	default:
		r.find(CodeClaim, pointer, "the statement has %s, and the evidence gives %s", describe(stated), describe(due))
	}
}
