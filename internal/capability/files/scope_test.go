package files

import (
	"fmt"
	"testing"

	"github.com/openverify/openverify/internal/capability/files/filestest"
)

func TestScope(t *testing.T) {
	tree := filestest.New(t, Providers, nil)
	t.Chdir(tree.Dir)
	const hunks = `{"file":"a","start":2,"count":2},{"file":"a","start":7,"count":0}`
	const exact = `{"file":"a","line":2,"column":3,"end_line":2,"end_column":5},{"file":"a","line":9}`
	for _, c := range []struct{ config, ranges, kept, dropped string }{
		{`"files"`, hunks, `{"file":"./d/x"},{"file":"$ROOT/d/x","more":1}`, `{"file":"a"},{"file":"d"}`},
		{`"changed_files"`, hunks, `{"file":"d//x"}`, `{"file":"a"}`},
		{`"directory","directory":"d/"`, ``, `{"file":"d"},{"file":"d/e/f"}`, `{"file":"dd/x"}`},
		{`"changed_spans"`, hunks,
			`{"file":"a","line":3},{"file":"a","line":1,"end_line":2},{"file":"a","line":1,"end_line":9,"end_column":1},
			{"file":"a","line":4,"column":1,"end_column":1,"code":"invalid-syntax"}`,
			`{"file":"a","line":4},{"file":"a","line":6,"end_line":8},{"file":"a","line":1,"end_line":2,"end_column":1},
			{"file":"a","line":2,"column":3,"end_column":3},{"file":"b"}`},
		{`"ast_ranges"`, exact,
			`{"file":"a","line":2},{"file":"a","line":2,"column":4},{"file":"a","line":9,"column":80}`,
			`{"file":"a","line":2,"column":5},{"file":"a","line":2,"column":1,"end_column":3},
			{"file":"a","line":2,"column":4,"end_column":4},{"file":"a","line":10,"column":1}`},
	} {
		input := fmt.Sprintf(`{"findings":[%s,%s],"files":["d/x"],"ranges":[%s]}`, c.dropped, c.kept, c.ranges)
		tree.Equal(tree.Outputs("scope", `{"mode":`+c.config+`}`, input), `{"findings":[`+c.kept+`]}`)
	}
	for finding, want := range map[string]string{
		`3`: "/findings/0/file", `{"file":"../a"}`: `".."`, `{"file":"a"}`: `"line" must be an integer`,
		`{"file":"a","line":3,"end_line":2}`: "before it starts",
	} {
		tree.Refuses("scope", `{"mode":"changed_spans"}`, `{"findings":[`+finding+`],"files":[],"ranges":[`+hunks+`]}`, want)
	}
	tree.Refuses("scope", `{"mode":"changed_spans"}`, `{"findings":[],"files":[],"ranges":[`+exact+`]}`, `/ranges/0: "start"`)
	tree.Refuses("scope", `{"mode":"directory"}`, `{"findings":[],"files":[],"ranges":[]}`, `"directory"`)
}
