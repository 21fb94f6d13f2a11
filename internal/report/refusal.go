package report

import (
	"errors"
	"fmt"
	"strings"

	"github.com/openverify/openverify/internal/config"
	"github.com/openverify/openverify/internal/textfile"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// ErrorObject returns an error as the reference's error object. Where the error
// is in a file, its details are the file, the line and the column.
func ErrorObject(err error) jsonvalue.Value {
	text := func(key, s string) jsonvalue.Member { return jsonvalue.Pair(key, jsonvalue.String(s)) }
	refusal, ok := errors.AsType[*vcp.Error](err)
	if !ok {
		return jsonvalue.Object(text("code", config.CodeHost), text("message", err.Error()))
	}
	details := jsonvalue.Null()
	if blamed, ok := errors.AsType[*textfile.Error](err); ok && refusal.Line > 0 {
		details = jsonvalue.Object(text("file", blamed.File.Name),
			jsonvalue.Pair("line", jsonvalue.Int(int64(refusal.Line))), jsonvalue.Pair("column", jsonvalue.Int(int64(refusal.Column))))
	}
	return jsonvalue.Object(text("code", refusal.Code), text("message", refusal.Message), text("path", refusal.Path), jsonvalue.Pair("details", details))
}

// Error returns an error for a person, with the line at fault if there is one.
func (s Style) Error(err error) string { return s.problem(s.paint(red, "error:"), err) }

// Warning is [Style.Error] for what did not stop the command.
func (s Style) Warning(err error) string { return s.problem(s.paint(yellow, "warning:"), err) }

func (s Style) problem(label string, err error) string {
	lines := func(text string) string { return strings.TrimPrefix(indented("  ", text), "  ") }
	refusal, ok := errors.AsType[*vcp.Error](err)
	if !ok {
		return label + " " + lines(err.Error())
	}
	detail := refusal.Code
	if refusal.Path != "" {
		detail += " at " + refusal.Path
	}
	text := label + " " + lines(refusal.Message)
	blamed, ok := errors.AsType[*textfile.Error](err)
	if !ok || refusal.Line == 0 {
		return text + "  " + s.paint(dim, Inert(detail)) + "\n"
	}
	place := fmt.Sprintf("%s:%d:%d", blamed.File.Name, refusal.Line, refusal.Column)
	return text + "  " + s.paint(bold, Inert(place)) + "  " + s.paint(dim, Inert(detail)) + "\n" +
		s.excerpt("  ", string(blamed.File.Data), refusal.Line, refusal.Column, 1)
}
