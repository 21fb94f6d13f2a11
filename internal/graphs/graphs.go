// Package graphs holds the built-in definitions. Each is the reference's graph
// of the same name, down to its fingerprint, so the order of ports and edges
// matters here.
package graphs

import (
	"slices"

	"github.com/openverify/openverify"
	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/structs"
	"github.com/openverify/openverify/jsonvalue"
)

// Graph is one built-in definition.
type Graph struct {
	Name    string
	Summary string
	build   func(*openverify.Builder)
}

// All lists the built-in definitions.
var All = []Graph{
	{"text", "a text says Migration and Rollback, and neither TODO nor TBD", func(b *openverify.Builder) {
		checkTerms(b, b.Input("text", "string"))
	}},
	{"document", "the same of a file", func(b *openverify.Builder) {
		read := b.Derive("read", "openverify.read_text").Bind("file", b.Input("file", "string"))
		checkTerms(b, read.Output("text", "string"))
		read.Output("identity", "object")
	}},
	{"guardrail", "an action only deletes below the allowed folders", guardrail},
	{"code", "changed Python files pass ruff, and changed lines do not print", func(b *openverify.Builder) { checkCode(b, false) }},
	{"code_spans", "the same, with ruff's findings limited to changed lines", func(b *openverify.Builder) { checkCode(b, true) }},
}

// Names returns the names of the built-in definitions.
func Names() (names []string) {
	for _, g := range All {
		names = append(names, g.Name)
	}
	return names
}

// Document returns the built-in definition with a name, or the absent value.
func Document(name string) (jsonvalue.Value, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return jsonvalue.Value{}, nil
	}
	b := openverify.NewBuilder(name)
	All[i].build(b)
	definition, err := b.Build()
	if err != nil {
		return jsonvalue.Value{}, err
	}
	return structs.Encode(definition)
}

func checkTerms(b *openverify.Builder, text openverify.Source) {
	b.Reduce("all", "ALL",
		b.Evaluate("required", "openverify.text").Bind("text", text).Set("required", []string{"Migration", "Rollback"}),
		b.Evaluate("prohibited", "openverify.text").Bind("text", text).Set("prohibited", []string{"TODO", "TBD"}))
}

func guardrail(b *openverify.Builder) {
	policy := b.Evaluate("policy", "openverify.action_policy").
		Bind("action", b.Input("action", "string")).
		Bind("target", b.Input("target", "string")).
		Bind("allowed_prefixes", b.Input("allowed_prefixes", capability.Strings))
	all := b.Reduce("all", "ALL", policy)
	b.Control("gate", "openverify.gate").Bind("checked", all.Result())
}

func checkCode(b *openverify.Builder, lintChangedLinesOnly bool) {
	cwd := b.Input("cwd", "string")
	git := b.Derive("git", "openverify.git_scope").Bind("cwd", cwd).Bind("base", b.Input("base", "string")).
		Set("mode", "WORKTREE").Set("include_untracked", true)
	files, hunks := git.Output("changed_files", "array"), git.Output("changed_hunks", "array")
	git.Output("diff", "string")
	candidate := git.Output("candidate", "object")
	git.Output("changes", "array")
	git.Output("deleted_files", "array")

	noneOnChangedLines := func(scopeID, id string, findings openverify.Source) *openverify.NodeBuilder {
		scope := b.Derive(scopeID, "openverify.scope").Bind("findings", findings).Bind("files", files).Bind("ranges", hunks).
			Set("mode", "changed_spans")
		return b.Evaluate(id, "openverify.no_findings").Bind("findings", scope.Output("findings", "array"))
	}
	ruff := b.Evaluate("ruff", "openverify.ruff").Bind("cwd", cwd).Bind("files", files).Set("select", []string{"F"})
	ast := b.Derive("ast", "openverify.astgrep").Bind("cwd", cwd).Bind("files", files).
		Set("language", "python").Set("pattern", "print($$$ARGS)")
	noPrints := noneOnChangedLines("ast_changed", "no_ast_violations", ast.Output("findings", "array"))
	lint, lintFindings := ruff, ruff.Output("findings", "array")
	if lintChangedLinesOnly {
		lint = noneOnChangedLines("ruff_changed", "no_lint_violations", lintFindings)
	}
	fresh := b.Evaluate("fresh", "openverify.candidate_unchanged").Bind("cwd", cwd).Bind("candidate", candidate).After(ruff, noPrints)
	b.Reduce("all", "ALL").Member("ruff", lint).Member("ast", noPrints).Member("fresh", fresh)
}
