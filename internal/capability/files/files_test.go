package files

import (
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/capability/files/filestest"
)

func TestRead(t *testing.T) {
	tree := filestest.New(t, Providers, filestest.Files{
		"abc": "abc", "link": "-> abc", "crlf": "\uFEFFa\r\n", "nul": "a\x00", "latin": "\xe9", "../secret": "s",
		"big": strings.Repeat("x", 5<<20),
	})
	tree.Equal(tree.Outputs("read_text", `{}`, `{"file":"link"}`), `{"text":"abc","identity":{"path":"$ROOT/abc","size":3,
		"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}}`)
	tree.Equal(tree.Outputs("read_text", `{}`, `{"file":"crlf"}`).Get("text"), `"\ufeffa\r\n"`)
	tree.Equal(tree.Outputs("read_text", `{}`, `{"file":"big"}`).At("/identity/size"), `5242880`)
	tree.Equal(tree.Outputs("read_file", `{}`, `{"file":"nul"}`).Get("base64"), `"YQA="`)
	tree.Refuses("read_text", `{}`, `{"file":"nul"}`, "NUL")
	tree.Refuses("read_text", `{}`, `{"file":"latin"}`, "not UTF-8")
	tree.Refuses("read_file", `{}`, `{"file":"../secret"}`, "outside the allowed roots")
}

func TestSelectFiles(t *testing.T) {
	tree := filestest.New(t, Providers, filestest.Files{
		"a.md": "", "a/b.md": "", "a/c/d.txt": "", ".git/x": "", "[é": "", "../other/secret.md": "",
		"link.txt": "-> a.md", "folder": "-> a", "a/c/loop": "-> $ROOT", "dangling": "-> none", "a/c/out": "-> $ROOT/../other",
	})
	for config, want := range map[string]string{
		`{"mode":"directory"}`:                                 ".git/x [é a.md a.md a/b.md a/c/d.txt",
		`{"mode":"glob"}`:                                      ".git/x [é a.md a.md a/b.md a/c/d.txt",
		`{"mode":"glob","glob":"**/*.md"}`:                     "a.md a/b.md",
		`{"mode":"glob","glob":"**/**/**/?.md"}`:               "a.md a/b.md",
		`{"mode":"glob","glob":"*/*.md"}`:                      "a/b.md a/b.md",
		`{"mode":"glob","glob":"./a/**"}`:                      "a/b.md a/c/d.txt",
		`{"mode":"glob","glob":"a/*/[!]a-c].txt"}`:             "a/c/d.txt",
		`{"mode":"glob","glob":"[é"}`:                          "[é",
		`{"mode":"glob","glob":"none/*"}`:                      "",
		`{"mode":"files","files":["link.txt","$ROOT/a/b.md"]}`: "a.md a/b.md",
	} {
		paths := capability.Texts(tree.Outputs("select_files", config, `{"directory":"."}`).Get("files"))
		if got := strings.ReplaceAll(strings.Join(paths, " "), tree.Dir+"/", ""); got != want {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
	for config, want := range map[string]string{
		`{"mode":"files"}`:                    `needs the config "files"`,
		`{"mode":"files","files":["none"]}`:   "none",
		`{"mode":"files","files":["a"]}`:      "not a regular file",
		`{"mode":"glob","glob":""}`:           "relative",
		`{"mode":"glob","glob":"/*"}`:         "relative",
		`{"mode":"glob","glob":"*/"}`:         "only folders",
		`{"mode":"glob","glob":"../*/*"}`:     "outside",
		`{"mode":"glob","glob":"a/c/*/*.md"}`: "outside",
	} {
		tree.Refuses("select_files", config, `{"directory":"."}`, want)
	}
	tree.Refuses("select_files", `{"mode":"directory"}`, `{"directory":"none"}`, "none")
	tree.Refuses("select_files", `{"mode":"directory"}`, `{"directory":"a.md"}`, "not a folder")
	tree.Write(filestest.Files{"leak": "-> ../other/secret.md"})
	tree.Refuses("select_files", `{"mode":"directory"}`, `{"directory":"."}`, "outside")
}

func FuzzParseGlob(f *testing.F) {
	for _, seed := range []string{"**/*.md", "a/**", "[!]a-c]?", "[z-a]", "[", `\*`, "[[:alpha:]]", "./", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if steps, err := parseGlob(pattern); err == nil && steps[len(steps)-1].text == "**" {
			t.Errorf("%q ends in a step that matches only folders", pattern)
		}
	})
}
