package git

import (
	"context"
	"fmt"
	"slices"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func unchanged(r *roots.Set) provider.Provider {
	call := func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
		finding, err := staleness(ctx, r, input.Get("cwd").Text(), input.Get("candidate"))
		if err != nil {
			return provider.Response{}, err
		}
		var findings capability.Findings
		if !finding.IsZero() {
			findings.Add(finding)
		}
		return provider.Response{Outputs: findings.Outputs(jsonvalue.Value{})}, nil
	}
	return capability.Standard{
		Name: "candidate_unchanged", Kind: vcp.Evaluate,
		Inputs:  []capability.Field{{Name: "cwd", Schema: capability.String}, {Name: "candidate", Schema: capability.Object}},
		Prepare: func(jsonvalue.Value) (provider.Operation, error) { return provider.Operation{Call: call}, nil },
	}.Provider()
}

// staleness returns the finding about a candidate, which is absent if it still
// describes the work tree.
func staleness(ctx context.Context, r *roots.Set, cwd string, candidate jsonvalue.Value) (finding jsonvalue.Value, err error) {
	dir, err := r.Dir(cwd)
	if err != nil {
		return finding, err
	}
	if err := checkCandidate(candidate); err != nil {
		return finding, err
	}
	if candidate.Get("cwd").Text() != dir {
		return jsonvalue.Object(jsonvalue.Pair("code", jsonvalue.String("candidate_worktree_mismatch"))), nil
	}
	g, err := openTop(ctx, dir)
	if err != nil {
		return finding, err
	}
	asked := comparison{mode: candidate.Get("mode").Text(), untracked: candidate.Get("include_untracked").Bool()}
	if base := candidate.Get("base"); base.Kind() != jsonvalue.KindNull {
		if asked.base, err = g.commit(ctx, base.Text()); err != nil {
			return finding, err
		}
	}
	now, err := g.snapshot(ctx, asked)
	if err != nil {
		return finding, err
	}
	var names []string
	for name := range candidate.Get("files").Members() {
		names = append(names, name)
	}
	contents, err := g.working(ctx, r, names)
	if err != nil {
		return finding, err
	}
	files := hashes(names, contents)
	if files.Equal(candidate.Get("files")) && orNull(now.head).Equal(candidate.Get("head")) &&
		now.patchSum() == candidate.Get("diff_sha256").Text() && jsonvalue.Strings(now.untracked...).Equal(candidate.Get("untracked")) {
		return finding, nil
	}
	return jsonvalue.Object(
		jsonvalue.Pair("checked", candidate),
		jsonvalue.Pair("code", jsonvalue.String("stale_candidate")),
		jsonvalue.Pair("current_files", files),
		jsonvalue.Pair("current_head", orNull(now.head))), nil
}

func checkCandidate(candidate jsonvalue.Value) error {
	for _, field := range []struct {
		key string
		ok  bool
	}{
		{"cwd", candidate.Get("cwd").Kind() == jsonvalue.KindString},
		{"mode", slices.Contains([]string{worktree, staged, unstaged}, candidate.Get("mode").Text())},
		{"include_untracked", candidate.Get("include_untracked").Kind() == jsonvalue.KindBool},
		{"files", candidate.Get("files").Kind() == jsonvalue.KindObject},
		{"untracked", candidate.Get("untracked").Kind() == jsonvalue.KindArray},
		{"diff_sha256", candidate.Has("diff_sha256")},
		{"head", candidate.Has("head")},
		{"base", candidate.Has("base")},
	} {
		if !field.ok {
			return fmt.Errorf("the candidate's %q is missing or malformed; pass the one that git_scope gave", field.key)
		}
	}
	return nil
}
