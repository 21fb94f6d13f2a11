package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/process"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func astgrep(r *roots.Set) provider.Provider {
	return capability.Standard{
		Name: "astgrep", Kind: vcp.Derive,
		Inputs: []capability.Field{{Name: "cwd", Schema: capability.String}, {Name: "files", Schema: capability.Strings}},
		Config: []capability.Field{
			{Name: "language", Schema: capability.String, Optional: true},
			{Name: "pattern", Schema: capability.String, Optional: true},
			{Name: "rule_file", Schema: capability.String, Optional: true},
		},
		Outputs: []capability.Field{{Name: "findings", Schema: capability.Array}},
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			return provider.Operation{Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
				findings, err := runAstgrep(ctx, r, config, input)
				if err != nil {
					return provider.Response{}, err
				}
				return provider.Response{Outputs: jsonvalue.Object(jsonvalue.Pair("findings", jsonvalue.Array(findings...)))}, nil
			}}, checkQuery(config)
		},
	}.Provider()
}

func checkQuery(config jsonvalue.Value) error {
	switch {
	case config.Has("rule_file") && config.Len() > 1:
		return errors.New(`give "rule_file" alone, or "language" with "pattern"`)
	case config.Has("rule_file"):
	case strings.TrimSpace(config.Get("pattern").Text()) == "":
		return errors.New(`give a "pattern" with its "language", or a "rule_file"`)
	case !alphanumeric(config.Get("language").Text()):
		return errors.New(`"language" must be letters and digits, such as python`)
	}
	return nil
}

// search is one call of astgrep.
type search struct {
	tool
	roots   *roots.Set
	options []string
	found   []finding
	doubt   string // ast-grep's warning that the pattern may be malformed
}

func runAstgrep(ctx context.Context, r *roots.Set, config, input jsonvalue.Value) ([]jsonvalue.Value, error) {
	t, err := find(r, input.Get("cwd").Text(), "ast-grep", "ast-grep-cli")
	if err != nil {
		return nil, err
	}
	s := search{tool: t, roots: r}
	s.options = []string{"run", "--lang=" + config.Get("language").Text(), "--pattern=" + config.Get("pattern").Text()}
	if config.Has("rule_file") {
		path, _, err := r.ReadFile(roots.Join(t.dir, config.Get("rule_file").Text()))
		if err != nil {
			return nil, fmt.Errorf("rule_file: %w", err)
		}
		s.options = []string{"scan", "--rule=" + path}
	}
	// An sgconfig.yml could give the files another language, or load a library.
	s.options = append(s.options, "--config="+os.DevNull, "--json=stream", "--inspect=entity")

	paths, err := targets(ctx, r, t.dir, capability.Texts(input.Get("files")))
	if err != nil {
		return nil, err
	}
	for _, batch := range batches(paths) {
		if err := s.files(ctx, batch); err != nil {
			return nil, err
		}
	}
	if s.doubt != "" && len(s.found) == 0 {
		return nil, fmt.Errorf("the pattern does not parse and matched nothing: %s", s.doubt)
	}
	// Two rules that match at one place come in no fixed order.
	slices.SortStableFunc(s.found, func(a, b finding) int { return cmp.Compare(a.code, b.code) })
	return report(t.dir, s.found), nil
}

// files searches the files, and accounts for each that ast-grep skipped.
func (s *search) files(ctx context.Context, paths []string) error {
	result, err := s.run(ctx, s.command(slices.Concat(s.options, []string{"--"}, paths)...))
	if err == nil {
		err = s.collect(result, "")
	}
	if err != nil {
		return err
	}
	trace := string(result.Stderr)
	if strings.Contains(trace, "effectiveRuleCount=0,") {
		return errors.New("rule_file holds no rule that is turned on")
	}
	skipped := 0
	for _, path := range paths {
		_, after, found := strings.Cut(trace, "|file|"+path+": skipped=")
		if !found {
			continue
		}
		skipped++
		switch reason, _, _ := strings.Cut(after, "\n"); {
		case reason == "emptyFile":
		// On stdin a file has no name, and every rule is taken to be of its language.
		case reason == "fileTooLarge" && strings.Count(trace, "entity|rule|") <= 1:
			if err := s.large(ctx, path); err != nil {
				return err
			}
		default:
			return fmt.Errorf("ast-grep skipped %q: %s", path, reason)
		}
	}
	if !strings.Contains(trace, fmt.Sprintf("skippedFileCount=%d\n", skipped)) {
		return fmt.Errorf("ast-grep did not account for every file: %w", result.Failure(s.name))
	}
	return nil
}

// large searches a file through stdin, where ast-grep has no limit on size.
func (s *search) large(ctx context.Context, path string) error {
	_, data, err := s.roots.ReadFile(path)
	if err != nil {
		return err
	}
	cmd := s.command(slices.Concat(s.options, []string{"--stdin"})...)
	cmd.Stdin = bytes.NewReader(data)
	result, err := s.run(ctx, cmd)
	if err != nil {
		return err
	}
	return s.collect(result, path)
}

// collect adds the matches of one run. stdin names the file that it was fed, if any.
func (s *search) collect(result process.Result, stdin string) error {
	// Exit 1 also means that nothing matched, or that a rule of severity "error" did.
	stderr := "\n" + string(result.Stderr)
	if strings.Contains(stderr, "\nERROR: ") || strings.Contains(stderr, "\nError: ") && len(result.Stdout) == 0 {
		return result.Failure(s.name)
	}
	s.doubt = cmp.Or(s.doubt, said(result, "Pattern contains an ERROR node"))
	for line := range bytes.Lines(result.Stdout) {
		var match struct {
			File, Text, RuleID string
			Range              struct{ Start, End struct{ Line, Column int64 } }
		}
		if err := json.Unmarshal(line, &match); err != nil {
			return fmt.Errorf("reading ast-grep's output: %w", err)
		}
		start, end := match.Range.Start, match.Range.End
		s.found = append(s.found, finding{
			path: cmp.Or(stdin, match.File), line: start.Line + 1, column: start.Column + 1, endLine: end.Line + 1, endColumn: end.Column + 1,
			code: cmp.Or(match.RuleID, "ast_pattern"), detail: jsonvalue.Pair("text", jsonvalue.String(match.Text)),
		})
	}
	return nil
}
