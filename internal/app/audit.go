package app

import (
	"io"

	"github.com/openverify/openverify/internal/audit"
)

// Audit audits the record in a file, or in stdin for "-". The file may be as a
// shell saved it, since that changes nothing that the record says.
func Audit(name string, stdin io.Reader) (audit.Report, error) {
	file, err := readDocument(name, stdin)
	if err != nil {
		return audit.Report{}, err
	}
	report, err := audit.Record(file.Data)
	return report, file.Blame(err)
}
