package batch

import (
	"strconv"

	"github.com/openverify/openverify/jsonvalue"
)

// AppendLine appends the row as one line of JSON. The first five keys are always
// there, and the others only when they have something to say.
func (r *Result) AppendLine(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, `{"row":`...), r.Number, 10)
	dst = orNull(r.ID).AppendJSON(append(dst, `,"id":`...))
	dst = jsonvalue.String(string(r.Status)).AppendJSON(append(dst, `,"status":`...))
	dst = orNull(r.RunID).AppendJSON(append(dst, `,"run_id":`...))
	dst = jsonvalue.Strings(r.Checks.Failed...).AppendJSON(append(dst, `,"failed":`...))
	if r.Checks.Warned != nil {
		dst = jsonvalue.Strings(r.Checks.Warned...).AppendJSON(append(dst, `,"warnings":`...))
	}
	if r.Error != "" {
		dst = jsonvalue.String(r.Error).AppendJSON(append(dst, `,"error":`...))
	}
	if r.Reasons != nil {
		dst = jsonvalue.Strings(r.Reasons...).AppendJSON(append(dst, `,"reasons":`...))
	}
	if r.Reused {
		dst = append(dst, `,"reused":true`...)
	}
	return append(dst, "}\n"...)
}
