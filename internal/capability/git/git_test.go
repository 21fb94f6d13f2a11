package git

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/capability/files/filestest"
	"github.com/openverify/openverify/jsonvalue"
)

type files = filestest.Files

const (
	everything = `{"mode":"WORKTREE","include_untracked":true}`
	onlyStaged = `{"mode":"STAGED","include_untracked":false}`
	fromHead   = `{"cwd":".","base":"HEAD"}`
)

func committed(t *testing.T, content files) *filestest.Tree {
	tree := filestest.New(t, Providers, content)
	tree.Commit()
	return tree
}

func TestModes(t *testing.T) {
	tree := committed(t, files{"m": "1\n2\n3\n4\n", "gone": "g\n", "old": "a\nb\n", ".gitignore": "ignored\n"})
	tree.Git("mv", "old", "new")
	tree.Write(files{"m": "2\n3\nx\r\ny", "new": "a\nb\nc\n", "loose": "a\r\nb\rc", "ignored": ""})
	tree.Remove("gone")

	out := tree.Outputs("git_scope", everything, fromHead)
	tree.Equal(out.With("diff", jsonvalue.Value{}).With("candidate", jsonvalue.Value{}), `{
		"changed_files":["m","new","loose"],"deleted_files":["gone"],
		"changes":[{"status":"D","file":"gone","old_file":"gone"},{"status":"M","file":"m","old_file":"m"},
			{"status":"R066","file":"new","old_file":"old"},{"status":"?","file":"loose"}],
		"changed_hunks":[{"file":"m","start":0,"count":0},{"file":"m","start":3,"count":2},
			{"file":"new","start":1,"count":3},{"file":"loose","start":1,"count":3}]}`)
	tree.Equal(out.At("/candidate/files/gone"), `null`)
	tree.Equal(tree.Outputs("git_scope", onlyStaged, fromHead).Get("changed_hunks"), `[{"file":"new","start":1,"count":2}]`)
	tree.Equal(tree.Outputs("git_scope", `{"mode":"UNSTAGED","include_untracked":false}`, `{"cwd":"$ROOT","base":""}`).At("/changed_hunks/2"),
		`{"file":"new","start":3,"count":1}`)
}

func TestOddNamesAndSettings(t *testing.T) {
	names := []string{"\"q\"", "-x", ":(glob)*", "a b", "a\\b", "l\nf\t\x7f", "é"}
	before, after := files{".gitattributes": "* diff=shout\n"}, files{}
	var hunks []string
	for _, name := range names {
		before[name], after[name] = "1\n\n3\n", "1\n\n@@ -1 +1 @@\n"
		hunks = append(hunks, `{"start":3,"count":1,"file":`+jsonvalue.String(name).String()+`}`)
	}
	tree := committed(t, before)
	tree.Write(after)
	plain := tree.Outputs("git_scope", everything, fromHead)
	tree.Equal(plain.Get("changed_hunks"), "["+strings.Join(hunks, ",")+"]")

	for key, value := range map[string]string{
		"diff.noprefix": "true", "diff.mnemonicPrefix": "true", "color.ui": "always", "diff.external": "false",
		"diff.shout.textconv": "false", "core.quotePath": "false", "diff.context": "9", "diff.interHunkContext": "9",
	} {
		tree.Git("config", key, value)
	}
	t.Setenv("GIT_DIFF_OPTS", "-u9")
	t.Setenv("GIT_EXTERNAL_DIFF", "false")
	tree.Equal(tree.Outputs("git_scope", everything, fromHead), plain.String())
}

func TestContentThatIsNotPlainText(t *testing.T) {
	tree := committed(t, files{"binary": "\x00", "hidden": "1\n", "latin": "", "type": "t\n", ".gitattributes": "hidden -diff\n", "../secret": ""})
	tree.Write(files{
		"big": strings.Repeat("1234567\n", 3<<20), "binary": "\x00\n", "hidden": "1\n2\n", "latin": "\xe9\n",
		"dangling": "-> none", "out": "-> ../secret", "type": "-> .",
	})
	tree.Git("add", "big")
	tree.Git("init", "-q", "module")
	tree.Git("-C", "module", "commit", "-qm", "empty", "--allow-empty")
	tree.Git("init", "-q", "nested")
	const want = `{"file":"big","start":1,"count":3145728},{"file":"hidden","start":1,"count":2},{"file":"latin","start":1,"count":1}`

	out := tree.Outputs("git_scope", everything, fromHead)
	tree.Equal(out.Get("changed_hunks"), `[`+want+`,{"file":"type","start":0,"count":0},{"file":"type","start":1,"count":1}]`)
	tree.Equal(out.At("/candidate/untracked"), `["dangling","module/","nested/","out"]`)
	tree.Equal(out.At("/candidate/files/out"), `null`)

	tree.Git("add", "module", "binary", "hidden", "latin")
	tree.Equal(tree.Outputs("git_scope", onlyStaged, fromHead).Get("changed_hunks"), `[`+want+`,{"file":"module","start":1,"count":1}]`)
}

func TestTouchedFileAndLockedIndex(t *testing.T) {
	tree := committed(t, files{"a": "1\n", "b": "\x00"})
	index := filepath.Join(tree.Dir, ".git", "index")
	before, _ := os.ReadFile(index)
	for _, name := range []string{"a", "b"} {
		if err := os.Chtimes(filepath.Join(tree.Dir, name), time.Time{}, time.Unix(1e9, 0)); err != nil {
			t.Fatal(err)
		}
	}
	tree.Equal(tree.Outputs("git_scope", everything, fromHead).Get("changes"), `[]`)
	if after, _ := os.ReadFile(index); !bytes.Equal(before, after) {
		t.Error("the index was rewritten")
	}
	tree.Write(files{".git/index.lock": "", "a": "2\n"})
	tree.Equal(tree.Outputs("git_scope", everything, fromHead).Get("changed_files"), `["a"]`)
}

func TestInsideAHook(t *testing.T) {
	tree, other := committed(t, files{"a": "1\n"}), committed(t, files{"b": "1\n"})
	tree.Write(files{"a": "2\n"})
	tree.Git("add", "a")
	tree.Git("read-tree", "--index-output=.git/next-index", "-m", "HEAD", "HEAD")
	tree.Git("reset", "-q")
	t.Setenv("GIT_DIR", filepath.Join(tree.Dir, ".git"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(tree.Dir, ".git", "next-index"))
	tree.Equal(tree.Outputs("git_scope", onlyStaged, fromHead).Get("changed_files"), `["a"]`)
	other.Equal(other.Outputs("git_scope", everything, fromHead).Get("changes"), `[]`)
}

func TestBeforeTheFirstCommit(t *testing.T) {
	tree := filestest.New(t, Providers, files{"a": "1\n"})
	tree.Git("init", "-q")
	tree.Git("add", "a")
	out := tree.Outputs("git_scope", onlyStaged, fromHead)
	tree.Equal(out.Get("changed_hunks"), `[{"file":"a","start":1,"count":1}]`)
	tree.Equal(verdict(tree, out.Get("candidate")), `"PASS"`)
}

func TestRefusals(t *testing.T) {
	tree := committed(t, files{"sub/a": "1\n"})
	for _, base := range []string{"", "none", "--output=x", "^HEAD", "HEAD..HEAD", "HEAD:sub", strings.Repeat("0", 40)} {
		tree.Refuses("git_scope", everything, `{"cwd":".","base":"`+base+`"}`, "names no commit")
	}
	tree.Refuses("git_scope", `{"mode":"UNSTAGED"}`, fromHead, `base must be ""`)
	tree.Refuses("git_scope", everything, `{"cwd":"sub","base":"HEAD"}`, "not the top folder")
	tree.Refuses("git_scope", everything, `{"cwd":".git","base":"HEAD"}`, "not in a git work tree")
	tree.Refuses("git_scope", everything, `{"cwd":"..","base":"HEAD"}`, "outside")
	tree.Refuses("candidate_unchanged", `{}`, `{"cwd":".","candidate":{}}`, "missing or malformed")
	t.Setenv("PATH", t.TempDir())
	tree.Refuses("git_scope", everything, fromHead, "install")
}

func verdict(tree *filestest.Tree, candidate jsonvalue.Value) jsonvalue.Value {
	return tree.Outputs("candidate_unchanged", `{}`, `{"cwd":".","candidate":`+candidate.String()+`}`).At("/result/verdict")
}

func TestCandidateUnchanged(t *testing.T) {
	for name, edit := range map[string]func(*filestest.Tree){
		"a changed file":    func(tree *filestest.Tree) { tree.Write(files{"a": "3\n"}) },
		"another file":      func(tree *filestest.Tree) { tree.Remove("b") },
		"an untracked file": func(tree *filestest.Tree) { tree.Write(files{"loose": "2\n"}) },
		"a new file":        func(tree *filestest.Tree) { tree.Write(files{"new": ""}) },
		"a commit":          func(tree *filestest.Tree) { tree.Git("commit", "-qm", "empty", "--allow-empty") },
	} {
		t.Run(name, func(t *testing.T) {
			tree := committed(t, files{"a": "1\n", "b": "1\n"})
			tree.Write(files{"a": "2\n", "loose": "1\n"})
			candidate := tree.Outputs("git_scope", everything, fromHead).Get("candidate")
			tree.Equal(verdict(tree, candidate), `"PASS"`)
			tree.Equal(verdict(tree, candidate.With("cwd", jsonvalue.String("/elsewhere"))), `"FAIL"`)
			edit(tree)
			tree.Equal(verdict(tree, candidate), `"FAIL"`)
		})
	}
}

func TestMergeConflict(t *testing.T) {
	tree := committed(t, files{"a": "1\n"})
	for _, content := range []string{"2\n", "3\n"} {
		tree.Write(files{"a": content})
		tree.Commit()
	}
	tree.Git("read-tree", "-m", "HEAD~2", "HEAD", "HEAD~1")
	tree.Write(files{"a": "3\n=======\n2\n"})
	tree.Equal(tree.Outputs("git_scope", everything, fromHead).Get("changed_hunks"), `[{"file":"a","start":2,"count":2}]`)
	tree.Refuses("git_scope", onlyStaged, fromHead, "merge conflict")
	tree.Refuses("git_scope", `{"mode":"UNSTAGED"}`, `{"cwd":".","base":""}`, "merge conflict")
}
