package report

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/openverify/openverify/internal/batch"
	"github.com/openverify/openverify/internal/engine"
)

// JUnitStart is how each report begins.
const JUnitStart = xml.Header + "<testsuites "

// JUnit writes a batch as JUnit XML, with a test case for each row. The totals
// come first in that format, so the cases wait in a temporary file.
type JUnit struct {
	suite                            string
	spool                            *os.File
	cases                            *bufio.Writer
	tests, failures, errors, skipped int64
}

// NewJUnit starts a report. Close it when done.
func NewJUnit(suite string) (*JUnit, error) {
	spool, err := os.CreateTemp("", "openverify-junit-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spool.Name()) // where an open file can be removed, a crash leaves nothing
	return &JUnit{suite: escapeXML(suite), spool: spool, cases: bufio.NewWriterSize(spool, 64<<10)}, nil
}

// Add adds a row.
func (j *JUnit) Add(r *batch.Result) {
	details := r.Reasons
	if r.Error != "" {
		details = append([]string{r.Error}, details...)
	}
	j.add(rowName(r), r.Status, details)
}

// AddProblem adds a case for what keeps the batch as a whole from passing, so
// that the report is not green when no row is to blame.
func (j *JUnit) AddProblem(message string) {
	j.add("the batch", engine.Error, []string{message})
}

// A row that should have had a verdict is an error, not a skip, which CI
// systems show as green.
func (j *JUnit) add(name string, status engine.Status, details []string) {
	j.tests++
	fmt.Fprintf(j.cases, `    <testcase classname="%s" name="%s"`, j.suite, escapeXML(name))
	element, text := "error", escapeXML(strings.Join(details, "\n"))
	switch {
	case status == engine.Pass && details == nil:
		fmt.Fprint(j.cases, "/>\n")
		return
	case status == engine.Pass:
		fmt.Fprintf(j.cases, "><system-out>%s</system-out></testcase>\n", text)
		return
	case status == engine.Fail:
		element, j.failures = "failure", j.failures+1
	case status == engine.Skip || status == engine.NotApplicable:
		element, j.skipped = "skipped", j.skipped+1
	default:
		j.errors++
	}
	message := string(status)
	if details != nil {
		message = escapeXML(details[0])
	}
	fmt.Fprintf(j.cases, "><%s type=\"%s\" message=\"%s\">%s</%[1]s></testcase>\n", element, status, message, text)
}

// WriteTo writes the whole report.
func (j *JUnit) WriteTo(w io.Writer) (written int64, err error) {
	if err := j.cases.Flush(); err != nil {
		return 0, err
	}
	if _, err := j.spool.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	totals := fmt.Sprintf(`name="%s" tests="%d" failures="%d" errors="%d" skipped="%d"`, j.suite, j.tests, j.failures, j.errors, j.skipped)
	head := fmt.Sprintf("%s%s>\n  <testsuite %[2]s>\n", JUnitStart, totals)
	return io.Copy(w, io.MultiReader(strings.NewReader(head), j.spool, strings.NewReader("  </testsuite>\n</testsuites>\n")))
}

// Close removes the temporary file.
func (j *JUnit) Close() error {
	err := j.spool.Close()
	if removal := os.Remove(j.spool.Name()); !errors.Is(removal, os.ErrNotExist) {
		err = errors.Join(err, removal)
	}
	return err
}

// escapeXML also replaces the characters that XML cannot hold at all.
func escapeXML(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a strings.Builder cannot fail
	return b.String()
}
