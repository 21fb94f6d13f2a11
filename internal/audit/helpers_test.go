package audit_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/audit"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
	"pgregory.net/rapid"
)

type value = jsonvalue.Value

var (
	absent value
	parse  = jsonvalue.MustParse
	text   = jsonvalue.String
)

func run(t rapid.TB, record value) audit.Report {
	t.Helper()
	report, err := audit.Record(record.AppendJSON(nil))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func validate(record value) error { return vcp.ValidateJSON("run-record", record.AppendJSON(nil)) }

// wantFindings demands exactly these findings, each written "CODE pointer".
func wantFindings(t testing.TB, record value, want ...string) audit.Report {
	t.Helper()
	report := run(t, record)
	var got []string
	for _, f := range report.Findings {
		got = append(got, f.Code+" "+f.Pointer)
	}
	if !slices.Equal(got, want) {
		t.Errorf("findings are %q, want %q\n%+v", got, want, report.Findings)
	}
	return report
}

func hasCode(report audit.Report, code string) bool {
	return slices.ContainsFunc(report.Findings, func(f audit.Finding) bool { return f.Code == code })
}

func mentions(lines []string, part string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, part) })
}

// set returns a document with another value at a pointer. An absent value deletes.
func set(document value, pointer string, to value) value {
	tokens, _ := jsonvalue.SplitPointer(pointer)
	if len(tokens) == 0 {
		return to
	}
	child := set(document.At(jsonvalue.Pointer(tokens[0])), jsonvalue.Pointer(tokens[1:]...), to)
	if document.Kind() != jsonvalue.KindArray {
		return document.With(tokens[0], child)
	}
	index, _ := strconv.Atoi(tokens[0])
	var items []value
	for i := range max(document.Len(), index+1) {
		if i != index {
			items = append(items, document.Index(i))
		} else if !child.IsZero() {
			items = append(items, child)
		}
	}
	return jsonvalue.Array(items...)
}

// walk visits every value below the root of a document.
func walk(document value, pointer string, visit func(pointer string, v value)) {
	descend := func(token string, child value) {
		visit(pointer+jsonvalue.Pointer(token), child)
		walk(child, pointer+jsonvalue.Pointer(token), visit)
	}
	for key, child := range document.Members() {
		descend(key, child)
	}
	for i, child := range document.Items() {
		descend(strconv.Itoa(i), child)
	}
}

// stored returns the records under testdata by name. The openverify command made them.
func stored(t testing.TB) map[string]value {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", "*.record.json"))
	if len(files) == 0 {
		t.Fatal("testdata holds no record")
	}
	records := map[string]value{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		records[strings.TrimSuffix(filepath.Base(file), ".record.json")] = parse(string(data))
	}
	return records
}
