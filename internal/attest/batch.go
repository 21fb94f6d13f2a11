package attest

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/openverify/openverify/internal/digest"
	"github.com/openverify/openverify/jsonvalue"
)

// maxRows keeps sums of rows from overflowing.
const maxRows = 1 << 53

// Batch is what a finished batch's records cannot say of it.
type Batch struct {
	ID                    string
	Status                string
	Dataset               string          // its name, for people
	DatasetDigest         string          // "sha256:" and hex
	RowsWithoutRecord     int64           // each counts as ERROR
	Tolerance             jsonvalue.Value // an object; absent or empty if the batch tolerated nothing
	StartedAt, FinishedAt time.Time       // kept to the microsecond
}

// SignBatch returns the envelope for a batch, given the JSON text of each row's
// record in row order. It refuses a record that fails the audit, records of more
// than one definition, and a status that the rows cannot have led to.
//
// records is read once, and may reuse its slice. An error that it yields ends the
// work and is returned, which is also the way to cancel.
func SignBatch(key ed25519.PrivateKey, b Batch, records iter.Seq2[[]byte, error]) (jsonvalue.Value, error) {
	refuse := func(why string) (jsonvalue.Value, error) {
		return jsonvalue.Value{}, errors.New("the batch was not signed: " + why)
	}
	if why := b.malformed(); why != "" {
		return refuse(why)
	}
	t := newTally(b.RowsWithoutRecord)
	for r, err := range examineAll(records) {
		if err != nil {
			return jsonvalue.Value{}, err
		}
		if findings := t.add(r); len(findings) > 0 {
			return refuse(findings[0].Message)
		}
	}
	if why := b.contradicts(t); why != "" {
		return refuse(why)
	}
	return seal(key, payloadType, b.statement(t).AppendJSON(nil)), nil
}

// malformed says what is wrong with the facts taken alone, or returns "".
func (b Batch) malformed() string {
	_, isDigest := digest.Parse(b.DatasetDigest)
	switch {
	case b.ID == "":
		return "it has no id"
	case b.StartedAt.IsZero(), b.FinishedAt.Before(b.StartedAt):
		return "it needs a start, and a finish that is no earlier"
	case !isDigest:
		return `the digest of its dataset is not "sha256:" and 64 hex digits`
	case b.RowsWithoutRecord < 0, b.RowsWithoutRecord > maxRows:
		return fmt.Sprintf("it cannot have %d rows without a record", b.RowsWithoutRecord)
	case !b.Tolerance.IsZero() && b.Tolerance.Kind() != jsonvalue.KindObject:
		return "its tolerance is not an object"
	}
	return ""
}

// contradicts says why the facts cannot be those of the rows, or returns "".
func (b Batch) contradicts(t *tally) string {
	if t.tree.leaves == 0 {
		return "there is no record, so nothing shows that any row was checked"
	}
	if possible := possibleStatuses(t.counts, b.Tolerance.Len() > 0); !slices.Contains(possible, b.Status) {
		return fmt.Sprintf("its status is %q, but its rows give %s", b.Status, strings.Join(possible, " or "))
	}
	return ""
}

// possibleStatuses returns what a batch with these rows may call itself. The
// tolerance is opaque here, so if there is one, it may have excused any row.
// Nothing excuses a batch in which no row got a verdict.
func possibleStatuses(counts map[string]int64, tolerant bool) (possible []string) {
	present := func(statuses ...string) []string {
		return slices.DeleteFunc(statuses, func(status string) bool { return counts[status] == 0 })
	}
	undecided := present("CANCELLED", "DEFERRED", "UNKNOWN", "NO_VERDICT")
	last := []string{"PASS"}
	if counts["PASS"]+counts["FAIL"] == 0 {
		last = append(present("SKIP", "NOT_APPLICABLE"), "UNKNOWN")
	}
	if len(undecided) > 0 {
		undecided = append(undecided, "UNKNOWN")
	}
	for _, worst := range [][]string{present("ERROR"), present("FAIL"), undecided, last} {
		if possible = append(possible, worst...); len(possible) > 0 && !tolerant {
			break
		}
	}
	slices.Sort(possible)
	return slices.Compact(possible)
}

func (b Batch) statement(t *tally) jsonvalue.Value {
	tolerance := b.Tolerance
	if tolerance.IsZero() {
		tolerance = jsonvalue.Object()
	}
	var counts []jsonvalue.Member
	for _, status := range Statuses {
		counts = append(counts, number(status, t.counts[status]))
	}
	const layout = "2006-01-02T15:04:05.000000Z"
	dataset, _ := digest.Parse(b.DatasetDigest)
	return statement(b.Dataset, dataset.Hex(), batchPredicate, jsonvalue.Object(
		text("batch_id", b.ID),
		text("status", b.Status),
		jsonvalue.Pair("definition", t.definition),
		text("merkle_root", t.tree.root().String()),
		number("rows", t.tree.leaves+b.RowsWithoutRecord),
		number("rows_without_record", b.RowsWithoutRecord),
		jsonvalue.Pair("counts", jsonvalue.Object(counts...)),
		jsonvalue.Pair("tolerance", tolerance),
		text("started_at", b.StartedAt.UTC().Format(layout)),
		text("finished_at", b.FinishedAt.UTC().Format(layout)),
	))
}

// statedBatch reads the facts back from a statement. One that is missing or of the
// wrong type is left zero, and so is refused as malformed or on comparison.
func statedBatch(statement jsonvalue.Value) Batch {
	predicate := statement.Get("predicate")
	b := Batch{
		ID:            predicate.Get("batch_id").Text(),
		Status:        predicate.Get("status").Text(),
		Dataset:       statement.At("/subject/0/name").Text(),
		DatasetDigest: "sha256:" + statement.At(subjectPointer).Text(),
		Tolerance:     predicate.Get("tolerance"),
	}
	b.RowsWithoutRecord, _ = predicate.Get("rows_without_record").Int()
	b.StartedAt, _ = time.Parse(time.RFC3339, predicate.Get("started_at").Text())
	b.FinishedAt, _ = time.Parse(time.RFC3339, predicate.Get("finished_at").Text())
	return b
}
