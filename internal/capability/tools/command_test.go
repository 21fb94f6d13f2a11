//go:build unix

package tools

import (
	"testing"

	"github.com/openverify/openverify/internal/capability/files/filestest"
)

func TestCommand(t *testing.T) {
	tree := filestest.New(t, noCommands, filestest.Files{"say.sh": `echo "$A $B$GIT_DIR"; printf '\351' >&2; exit 3`})
	t.Setenv("A", "inherited")
	t.Setenv("GIT_DIR", "of a hook")
	commands := map[string]Command{"say": {Argv: []string{"sh", "say.sh"}, Dir: tree.Dir, Env: map[string]string{"B": "added"}}}
	const want = `{"observation":{"argv":["sh","say.sh"],"cwd":"$ROOT","returncode":3,"stdout":"inherited added\n","stderr":"\ufffd"}}`
	tree.Providers = Providers(nil, commands)
	tree.Equal(tree.Outputs("command", `{}`, `{}`), want)
	tree.Equal(command(commands).Setup, `{"say":{"argv":["sh","say.sh"],"cwd":"$ROOT","env":["B=added"]}}`)

	commands["absent"] = Command{Argv: []string{"openverify-no-such-program"}}
	tree.Providers = Providers(nil, commands)
	tree.Equal(tree.Outputs("command", `{"name":"say"}`, `{}`), want)
	tree.Refuses("command", `{}`, `{}`, "absent, say")
	tree.Refuses("command", `{"name":"sh"}`, `{}`, `no command "sh"`)
	tree.Refuses("command", `{"name":"absent"}`, `{}`, "not found")
}

func TestCommandCheck(t *testing.T) {
	tree := filestest.New(t, noCommands, nil)
	const input = `{"observation":{"returncode":1,"stdout":"some text","stderr":""}}`
	tree.Equal(tree.Outputs("command_check", `{"exit_code":1,"stdout":"me te"}`, input).At("/result/verdict"), `"PASS"`)
	tree.Equal(tree.Outputs("command_check", `{"exit_code":0,"stderr":"text"}`, input).At("/result/output/findings"),
		`[{"code":"unexpected_exit","expected":0,"actual":1},{"code":"output_missing","stream":"stderr","required":"text"}]`)
}
