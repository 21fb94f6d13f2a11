package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/openverify/openverify/jsonvalue"
)

// The modes of git_scope.
const (
	worktree = "WORKTREE" // from the base to the working files
	staged   = "STAGED"   // from the base to the index
	unstaged = "UNSTAGED" // from the index to the working files
)

// comparison says what to compare.
type comparison struct {
	mode      string
	base      string // a commit's id, or "" for no commit at all
	untracked bool
}

// snapshot is git's view of a comparison at one time.
type snapshot struct {
	head      string
	changes   []change
	patch     string
	untracked []string
}

func (g *repo) snapshot(ctx context.Context, c comparison) (s snapshot, err error) {
	if s.head, err = g.head(ctx); err != nil {
		return s, err
	}
	if s.changes, s.patch, err = g.diff(ctx, c); err != nil {
		return s, err
	}
	if c.untracked {
		if s.untracked, err = g.names(ctx, "ls-files", "-z", "--others", "--exclude-standard"); err != nil {
			return s, err
		}
	}
	for _, name := range s.files() {
		if !utf8.ValidString(name) {
			return s, fmt.Errorf("the name %q is not UTF-8, so JSON cannot hold it", name)
		}
	}
	return s, nil
}

func (g *repo) diff(ctx context.Context, c comparison) (changes []change, patch string, err error) {
	args := []string{"diff-files", "-0"} // report a conflict rather than diff it
	if c.mode != unstaged {
		if c.base == "" {
			if c.base, err = g.text(ctx, "hash-object", "-t", "tree", "--stdin"); err != nil {
				return nil, "", err
			}
		}
		args = []string{"diff-index", c.base}
	}
	if c.mode == staged {
		args = append(args, "--cached")
	}
	out, err := g.output(ctx, append(args, "--raw", "-z", "--patch", "--unified=0", "--find-renames",
		"--ita-invisible-in-index", "--ignore-submodules=untracked", "--")...)
	if err != nil {
		return nil, "", err
	}
	return parseDiff(out)
}

// files returns the changed files, deleted ones included, and then the untracked.
func (s snapshot) files() (names []string) {
	for _, c := range s.changes {
		names = append(names, c.file)
	}
	return append(names, s.untracked...)
}

func (s snapshot) same(t snapshot) bool {
	return s.head == t.head && s.patch == t.patch && slices.Equal(s.untracked, t.untracked)
}

func (s snapshot) patchSum() string {
	sum := sha256.Sum256([]byte(s.patch))
	return hex.EncodeToString(sum[:])
}

// hashes returns the "files" of a candidate.
func hashes(names []string, contents map[string]content) jsonvalue.Value {
	members := make([]jsonvalue.Member, len(names))
	for i, name := range names {
		members[i] = jsonvalue.Pair(name, orNull(contents[name].sha256))
	}
	return jsonvalue.Object(members...)
}

func orNull(text string) jsonvalue.Value {
	if text == "" {
		return jsonvalue.Null()
	}
	return jsonvalue.String(text)
}
