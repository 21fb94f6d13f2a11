package git

import (
	"context"
	"errors"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/roots"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

func scope(r *roots.Set) provider.Provider {
	return capability.Standard{
		Name: "git_scope", Kind: vcp.Derive,
		Inputs: []capability.Field{{Name: "cwd", Schema: capability.String}, {Name: "base", Schema: capability.String}},
		Config: []capability.Field{
			{Name: "mode", Schema: `{"enum":["WORKTREE","STAGED","UNSTAGED"]}`},
			{Name: "include_untracked", Schema: `{"type":"boolean"}`},
		},
		Outputs: []capability.Field{
			{Name: "changed_files", Schema: capability.Array},
			{Name: "changed_hunks", Schema: capability.Array},
			{Name: "diff", Schema: capability.String},
			{Name: "candidate", Schema: capability.Object},
			{Name: "changes", Schema: capability.Array},
			{Name: "deleted_files", Schema: capability.Array},
		},
		Prepare: func(config jsonvalue.Value) (provider.Operation, error) {
			return provider.Operation{Call: func(ctx context.Context, input jsonvalue.Value) (provider.Response, error) {
				s, err := takeSurvey(ctx, r, config, input)
				if err != nil {
					return provider.Response{}, err
				}
				return provider.Response{Outputs: s.outputs()}, nil
			}}, nil
		},
	}.Provider()
}

// survey is all that git_scope reports.
type survey struct {
	dir, branch string
	asked       comparison
	snapshot
	working map[string]content
	newSide map[string]content // working, or the index; holds at least the files whose patch is partial
}

func takeSurvey(ctx context.Context, r *roots.Set, config, input jsonvalue.Value) (s survey, err error) {
	if s.dir, err = r.Dir(input.Get("cwd").Text()); err != nil {
		return s, err
	}
	g, err := openTop(ctx, s.dir)
	if err != nil {
		return s, err
	}
	s.asked = comparison{mode: config.Get("mode").Text(), untracked: config.Get("include_untracked").Bool()}
	if s.asked.base, err = g.base(ctx, s.asked.mode, input.Get("base").Text()); err != nil {
		return s, err
	}
	if s.branch, err = g.optional(ctx, "symbolic-ref", "--quiet", "--short", "HEAD"); err != nil {
		return s, err
	}
	if s.snapshot, err = g.snapshot(ctx, s.asked); err != nil {
		return s, err
	}
	if s.working, err = g.working(ctx, r, s.files()); err != nil {
		return s, err
	}
	if s.newSide = s.working; s.asked.mode == staged {
		var partial []change
		for _, c := range s.changes {
			if c.partial() {
				partial = append(partial, c)
			}
		}
		if s.newSide, err = g.stored(ctx, partial); err != nil {
			return s, err
		}
	}
	// The hashes vouch for the diff only if it is the same after they were taken.
	again, err := g.snapshot(ctx, s.asked)
	if err == nil && !again.same(s.snapshot) {
		err = errors.New("the work tree changed while it was being read; run again")
	}
	return s, err
}

// base returns the commit to compare with, or "" if there is none.
func (g *repo) base(ctx context.Context, mode, revision string) (string, error) {
	switch {
	case mode == unstaged && revision != "":
		return "", errors.New(`mode UNSTAGED compares with the index, so base must be ""`)
	case mode == unstaged:
		return "", nil
	case revision == "HEAD":
		return g.head(ctx)
	}
	return g.commit(ctx, revision)
}

// partial reports whether the patch leaves out lines that are new under this name.
func (c change) partial() bool { return c.status[0] == 'R' || c.binary && c.status != "D" }

func (s survey) outputs() jsonvalue.Value {
	var changed, deleted []string
	var changes, hunks []jsonvalue.Value
	add := func(status, file string, oldFile jsonvalue.Value, spans []hunk) {
		name := jsonvalue.Pair("file", jsonvalue.String(file))
		changes = append(changes, jsonvalue.Object(name, jsonvalue.Pair("old_file", oldFile), jsonvalue.Pair("status", jsonvalue.String(status))))
		if status == "D" {
			deleted = append(deleted, file)
			return
		}
		changed = append(changed, file)
		for _, h := range spans {
			hunks = append(hunks, jsonvalue.Object(
				jsonvalue.Pair("count", jsonvalue.Int(int64(h.count))), name, jsonvalue.Pair("start", jsonvalue.Int(int64(h.start)))))
		}
	}
	for _, c := range s.changes {
		// Text that git calls binary, for its size or an attribute, counts whole:
		// with no hunk, every finding in it would be out of scope.
		if now := s.newSide[c.file]; c.status[0] == 'R' || c.partial() && !now.hasNUL {
			c.hunks = now.whole()
		}
		add(c.status, c.file, jsonvalue.String(c.oldFile), c.hunks)
	}
	for _, file := range s.untracked {
		add("?", file, jsonvalue.Value{}, s.working[file].whole())
	}
	return jsonvalue.Object(
		jsonvalue.Pair("candidate", s.candidate()),
		jsonvalue.Pair("changed_files", jsonvalue.Strings(changed...)),
		jsonvalue.Pair("changed_hunks", jsonvalue.Array(hunks...)),
		jsonvalue.Pair("changes", jsonvalue.Array(changes...)),
		jsonvalue.Pair("deleted_files", jsonvalue.Strings(deleted...)),
		jsonvalue.Pair("diff", jsonvalue.String(s.patch)))
}

func (c content) whole() []hunk {
	if c.sha256 == "" {
		return nil
	}
	return []hunk{{start: 1, count: c.lines}}
}

func (s survey) candidate() jsonvalue.Value {
	return jsonvalue.Object(
		jsonvalue.Pair("base", orNull(s.asked.base)),
		jsonvalue.Pair("branch", orNull(s.branch)),
		jsonvalue.Pair("cwd", jsonvalue.String(s.dir)),
		jsonvalue.Pair("diff_sha256", jsonvalue.String(s.patchSum())),
		jsonvalue.Pair("files", hashes(s.files(), s.working)),
		jsonvalue.Pair("head", orNull(s.head)),
		jsonvalue.Pair("include_untracked", jsonvalue.Bool(s.asked.untracked)),
		jsonvalue.Pair("mode", jsonvalue.String(s.asked.mode)),
		jsonvalue.Pair("untracked", jsonvalue.Strings(s.untracked...)),
		jsonvalue.Pair("worktree", jsonvalue.String(s.dir)))
}
