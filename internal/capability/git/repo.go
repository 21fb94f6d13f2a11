package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/openverify/openverify/internal/process"
)

// repo runs git in one folder of a work tree.
type repo struct {
	dir string
	top bool // whether dir is the top of the work tree
	env []string
}

// open finds the repository that holds dir. What a hook inherits may be about
// another repository, so only an index inside this one is honoured: that is how
// "git commit -a" shows a hook what it is about to commit.
func open(ctx context.Context, dir string) (*repo, error) {
	g := &repo{dir: dir, env: append(process.Environ(dir, "GIT_DIFF_OPTS"), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")}
	where, err := g.text(ctx, "rev-parse", "--is-inside-work-tree", "--show-cdup", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	lines := strings.SplitN(where, "\n", 3)
	if len(lines) < 3 || lines[0] != "true" {
		return nil, fmt.Errorf("%q is not in a git work tree", dir)
	}
	g.top = lines[1] == ""
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		if index, err := filepath.Abs(index); err == nil && sameFile(filepath.Dir(index), lines[2]) {
			g.env = append(g.env, "GIT_INDEX_FILE="+index)
		}
	}
	return g, nil
}

// openTop is open for a folder that must be the top of its work tree.
func openTop(ctx context.Context, dir string) (*repo, error) {
	g, err := open(ctx, dir)
	if err == nil && !g.top {
		return nil, fmt.Errorf("%q is not the top folder of its git work tree", dir)
	}
	return g, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (g *repo) command(args ...string) *exec.Cmd {
	settings := []string{
		"-c", "core.quotePath=true", // as quote expects
		"-c", "core.fsmonitor=", // which would start a program
		"-c", "core.bigFileThreshold=16m", // a larger file's content stays out of the diff
	}
	cmd := exec.Command("git", append(settings, args...)...)
	cmd.Dir, cmd.Env = g.dir, g.env
	return cmd
}

// errNo is what output returns when git, told to be quiet, has no answer.
var errNo = errors.New("git exited with code 1")

func (g *repo) output(ctx context.Context, args ...string) (string, error) {
	result, err := process.Run(ctx, g.command(args...))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on PATH; install it from https://git-scm.com")
	case err != nil:
		return "", err
	case result.ExitCode == 1 && len(result.Stderr) == 0:
		return "", errNo
	case result.ExitCode != 0:
		return "", result.Failure("git " + args[0])
	}
	return string(result.Stdout), nil
}

func (g *repo) text(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// optional is text for a quiet question, and returns "" if there is no answer.
func (g *repo) optional(ctx context.Context, args ...string) (string, error) {
	out, err := g.text(ctx, args...)
	if errors.Is(err, errNo) {
		return "", nil
	}
	return out, err
}

// names returns the paths that a command lists under -z.
func (g *repo) names(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// head returns the id of the current commit, or "" before the first one.
func (g *repo) head(ctx context.Context) (string, error) {
	return g.optional(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
}

// commit returns the id of the commit that a revision from a graph names.
func (g *repo) commit(ctx context.Context, revision string) (id string, err error) {
	if revision != "" && revision[0] != '-' && revision[0] != '^' {
		if id, err = g.optional(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}"); id != "" || err != nil {
			return id, err
		}
	}
	return "", fmt.Errorf("base %q names no commit; give one such as HEAD, or fetch it if the clone is shallow", revision)
}

// Deleted returns the files under dir that are in HEAD or the index but have
// been removed, as slash paths relative to dir.
func Deleted(ctx context.Context, dir string) ([]string, error) {
	g, err := open(ctx, dir)
	if err != nil {
		return nil, err
	}
	unstaged, err := g.names(ctx, "ls-files", "-z", "--deleted")
	if err != nil {
		return nil, err
	}
	head, err := g.head(ctx)
	if head == "" {
		return unstaged, err
	}
	staged, err := g.names(ctx, "diff-index", "-z", "--cached", "--name-only", "--relative", "--diff-filter=D", head, "--")
	return append(unstaged, staged...), err
}
