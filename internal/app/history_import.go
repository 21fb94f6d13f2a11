package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/openverify/openverify/internal/artifact"
	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/internal/history"
	"github.com/openverify/openverify/internal/textfile"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// Records are audited and stored together once there are this many, or they are this large.
const (
	importRecords = 256
	importBytes   = 4 << 20
)

// maxRefusals is how many refusals an import lists.
const maxRefusals = 100

// Imported is what became of the records of an import.
type Imported struct {
	Added        int64     `json:"added"`
	AlreadyThere int64     `json:"already_there"`
	Refused      int64     `json:"refused"`
	Refusals     []Refusal `json:"refusals"` // the first of them; not nil
}

// Refusal is a record, or what should have been one, that was not imported.
type Refusal struct {
	File    string `json:"file"`
	Line    int    `json:"line"` // where it starts
	Message string `json:"message"`
}

// Import adds the records in some files, or in stdin for "-", that pass the audit.
// One that is refused does not hold back the others. After an error, the result
// says what had been done.
func (h History) Import(ctx context.Context, names []string, stdin io.Reader) (Imported, error) {
	im := importer{History: h, Imported: Imported{Refusals: []Refusal{}}}
	for _, name := range names {
		if err := im.read(ctx, name, stdin); err != nil {
			return im.Imported, cmp.Or(im.flush(ctx), err)
		}
	}
	err := im.flush(ctx)
	return im.Imported, err
}

type importer struct {
	History
	Imported
	waiting []*candidate
	bytes   int
}

type candidate struct {
	file    string
	line    int
	entry   history.Entry
	refusal error
}

func (im *importer) read(ctx context.Context, name string, stdin io.Reader) error {
	for doc, err := range documentsIn(recordLines(name, stdin)) {
		if err != nil {
			return err
		}
		im.waiting = append(im.waiting, &candidate{file: name, line: doc.line, entry: history.Entry{Record: doc.text}})
		if im.bytes += len(doc.text); len(im.waiting) >= importRecords || im.bytes >= importBytes {
			if err := im.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (im *importer) flush(ctx context.Context) error {
	waiting := im.waiting
	im.waiting, im.bytes = nil, 0
	var auditors errgroup.Group
	auditors.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range waiting {
		auditors.Go(func() error {
			c.refusal = c.examine()
			return ctx.Err()
		})
	}
	if err := cmp.Or(auditors.Wait(), im.store(ctx, waiting)); err != nil {
		return err
	}
	for _, c := range waiting {
		if c.refusal == nil {
			continue
		}
		if im.Refused++; im.Refused <= maxRefusals {
			im.Refusals = append(im.Refusals, Refusal{c.file, c.line, c.refusal.Error()})
		}
	}
	im.Progress.tell(im.Added+im.AlreadyThere+im.Refused, 0)
	return nil
}

// store finds a record that conflicts by halving, since a write is refused whole.
func (im *importer) store(ctx context.Context, candidates []*candidate) error {
	write := history.Write{Imported: true}
	for _, c := range candidates {
		if c.refusal == nil {
			write.Runs = append(write.Runs, c.entry)
		}
	}
	if write.Runs == nil {
		return nil
	}
	added, err := im.Append(ctx, write)
	switch half := len(candidates) / 2; {
	case err == nil:
		im.Added, im.AlreadyThere = im.Added+int64(added), im.AlreadyThere+int64(len(write.Runs)-added)
	case !errors.Is(err, history.ErrConflict):
	case half == 0:
		candidates[0].refusal, err = fmt.Errorf("the history already has a run %.80q, whose record is not these very bytes", write.Runs[0].ID), nil
	default:
		if err = im.store(ctx, candidates[:half]); err == nil {
			err = im.store(ctx, candidates[half:])
		}
	}
	return err
}

// examine completes the entry, or says why its record may not be stored.
func (c *candidate) examine() error {
	e := &c.entry
	document, err := jsonvalue.Parse(e.Record)
	if syntax, ok := errors.AsType[*jsonvalue.SyntaxError](err); ok {
		place := fmt.Sprintf("column %d", syntax.Column)
		if syntax.Line > 1 {
			place = fmt.Sprintf("line %d, %s", c.line+syntax.Line-1, place)
		}
		return fmt.Errorf("it is not JSON: %s (%s)", syntax.Message, place)
	}
	if document.Kind() == jsonvalue.KindArray {
		return errors.New("it is an array; give one record a line, as jq -c '.[]' writes them")
	}
	if bytes.ContainsAny(e.Record, "\r\n") {
		e.Record = document.AppendJSON(nil)
	}
	if err := demandSound(e.Record); err != nil {
		if refusal, ok := errors.AsType[*vcp.Error](err); ok {
			return errors.New(refusal.Message)
		}
		return err
	}
	if e.Run, err = history.Describe(document); err != nil || c.file == textfile.Stdin {
		return err
	}
	for _, d := range artifactsOf(document) {
		// A record is whole without its artifacts, and showing it says which are missing.
		if data, err := os.ReadFile(artifactPath(c.file, d)); err == nil {
			if a := artifact.New(data); a.Digest == d.String() {
				e.Artifacts = append(e.Artifacts, a)
			}
		}
	}
	return nil
}

// demandSound refuses a record that fails the audit.
func demandSound(record []byte) error {
	report, err := audit.Record(record)
	if err == nil && len(report.Findings) > 0 {
		first := report.Findings[0]
		err = fmt.Errorf("the record fails the audit: %s at %s: %s", first.Code, cmp.Or(first.Pointer, "its top"), first.Message)
	}
	return err
}
