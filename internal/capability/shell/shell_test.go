package shell_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/openverify/openverify/internal/capability/capabilitytest"
	"github.com/openverify/openverify/internal/capability/shell"
	"github.com/openverify/openverify/jsonvalue"
)

func call(ctx context.Context, config string, value jsonvalue.Value) (jsonvalue.Value, error) {
	return capabilitytest.Call(ctx, shell.Provider(), jsonvalue.MustParse(config).With("in", jsonvalue.String("/command")),
		jsonvalue.Object(jsonvalue.Pair("command", value)))
}

func expect(t *testing.T, config, want string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		outputs, err := call(t.Context(), config, jsonvalue.String(line))
		if got := capabilitytest.Status(outputs, err); got != want {
			t.Errorf("%.200q under %.40s: got %s, want %s: %s %v", line, config, got, want, outputs.At("/result/evidence/0/message"), err)
		}
	}
}

const (
	denyRm  = `{"deny":["rm"]}`
	allowed = `{"allow":["ls","cat","grep","go","git","sh","bash","dash","zsh","eval","trap","alias","source",".","command","builtin",
		"exec","env","sudo","doas","nohup","time","timeout","nice","ionice","chrt","taskset","stdbuf","setsid","xargs","find",
		"watch","busybox","flock","strace","su","hash","jobs","enable"]}`
)

// expectBoth is for lines whose only program that is not allowed is rm.
func expectBoth(t *testing.T, want string, lines ...string) {
	t.Helper()
	expect(t, denyRm, want, lines...)
	expect(t, allowed, want, lines...)
}

func TestEverydayLinesPass(t *testing.T) {
	expectBoth(t, "PASS",
		"", " \n", "# rm x", "x=1", "ls", "/bin/ls -l", "ls # rm", "echo rm", `grep "rm -rf" *.go`, `echo '$(rm x)' "\$(rm x)"`,
		"cd src && go test ./... 2>&1 | grep -v ok || true", "ls >out 2>/dev/null &", "ls \\\n  -l", "ls ~/x $HOME/{a,b} [a-z]?",
		`CGO_ENABLED=0 ENV=prod go build -o "$out" $flags`, `export A="$(ls)" B=$c; unset A`, "set -euo pipefail; shopt -s globstar",
		"git commit -m \"$(cat <<'EOF'\nDon't `rm` it (yet)\n\n$(rm x)\nEOF\n)\"", "cat >f <<EOF\n$HOME \\$(rm x)\nEOF\nls",
		"cat <<-EOF\n\tx\n\tEOF", "cat <<EOF\nEOF", "cat <<'EOF'\na \\\nb\nEOF", "cat <<EOF\n$(ls)\nEOF",
		"git diff HEAD@{1}..HEAD@{2} @{u}.. stash@{0}", "git -c user.name=A -c color.ui=never log", "GIT_PAGER=cat git log", "GIT_EDITOR=true git rebase",
		`for f in *.go; do cat "$f" "${f%.go}.md" "${f/a/b}" "${x:-none}"; done`, `while IFS= read -r line; do echo "$line"; done <f`,
		`if [ -f "$f" ] && [ "$a" = "$b" ] && [ $? -eq 0 ]; then ls; fi`, `[[ -n $x && $x =~ ^(a|b)$ ]]`, `case $x in a) ls;; esac`,
		`i=0; while [ $i -lt 3 ]; do i=$((i+1)); done`, `for ((i=0; i<3; i++)); do echo "${a[i]} ${a[$i]}"; done`,
		`for i in {1..10} 20; do echo $((i*2)); done`, `echo $((1+0x1f)) ${#x} ${x:0:7} ${x: -1} "${a[@]}" "${!a[@]}" $((RANDOM%5))`,
		`f() { local x="$1"; ls "$x"; }; f a; ls | f`, `a=(1 2); ls "${a[0]}"`, `ls & pid=$!; wait $pid; wait`, `printf '%s\n' "$x"; printf "$x"`,
		"echo `ls`", "cat <(ls)", "command -v rm", "type rm", "echo x >&2", "exec 2>&1", "ls -d !(a|b)", "exit ${PIPESTATUS[0]}",
		`bash -lc 'ls | grep x'`, `sh -c 'cat "$1"' _ "$f"`, "bash -n x.sh", "bash --version", `bash -eo pipefail -c ls`, `eval 'ls -l'`,
		`trap 'ls' EXIT; trap - INT`, "time go test", "timeout -k 1 5s go test", `env -i A="$b" ls`, "env", "sudo -u rm ls", "nice -n 5 ls",
		"ls | xargs", "ls | xargs -0 -n1 -P4 grep rm", "xargs -I{} cat {}", `find . -name rm`, `find ~/x "$d" -name "$p" -type f`,
		`find . -name "$p" -exec grep -l "$x" {} +`, `find . -exec grep -exec rm {} \;`, `find ~ -exec sh -c 'cat "$1"' _ {} \;`,
	)
}

func TestHiddenProgramsFail(t *testing.T) {
	expectBoth(t, "FAIL",
		"rm x", "ls; rm", "ls\nrm", "ls && rm", "ls || rm", "ls | rm", "ls |& rm", "ls & rm", "! rm", "(rm)", "{ rm; }", "x=1 rm", ">f rm",
		"if rm; then :; fi", "if :; then :; elif :; then :; else rm; fi", "until rm; do :; done", "for x in $(rm); do :; done",
		"case $(rm) in a) ;; esac", "case a in $(rm)) ;; esac", "case a in b) rm;; esac", "f() { rm; }", "coproc rm x", "$x; rm",
		"ls $(rm)", "ls `rm`", `ls "a$(rm)"`, "ls <(rm)", "ls >(rm)", "x=$(rm)", "x=(a $(rm))", "x[$(rm)]=1", "export x=$(rm)", "ls >$(rm)",
		"cat <<E\n$(rm)\nE", "cat <<E\n'`rm`'\nE", "cat <<<$(rm)", "echo $(($(rm)))", "(($(rm)))", "let x=$(rm)", "for ((;$(rm);)); do :; done",
		"echo ${x:-$(rm)}", "echo ${x/a/$(rm)}", "echo ${x:$(rm)}", "echo ${x[$(rm)]}", "[[ $(rm) ]]", "f() { :; } >$(rm)",
		`r\m`, `\rm`, `'r'm`, `"r"m`, `r""m`, `$'\x72m'`, `$'\162\u006d'`, `$"rm"`, "r\\\nm", "{rm,x}", "{,rm} x", "r{m,}", "{r..r}m", "{{rm,a},b}",
		"/bin/rm", "./rm", "../../bin/rm", "RM", "rm.exe", `"$d/rm"`, "~/rm",
		"sh -c rm", `bash -lc 'ls; rm'`, `bash -c -e rm`, `bash -o errexit -c -- rm`, `/bin/sh -c "sh -c 'sh -c rm'"`, `sh -c "rm $x"`, "zsh -c rm",
		`sh -c '[[ a || rm ]]'`, `dash -c '((rm))'`, `sh -c "echo \$'a\\'; rm; #'"`, "bash <<E\nrm\nE", "bash <<<rm", "sudo bash -s <<'E'\nrm\nE",
		"eval rm", "eval 'ls;' rm", "eval -- rm", "trap rm EXIT", "trap -- 'rm x' 0", "alias ls=rm", "PAGER=rm git log", "env GIT_SSH_COMMAND='rm x' git pull",
		"env rm", "env -i -u A B=1 rm", "env - rm", "env -- rm", "env -S 'rm x'", "sudo rm", "sudo -nu root A=1 rm", "sudo --user=a rm", "sudo -i rm",
		"doas -u a rm", "command rm", "command -p rm", "builtin eval rm", "exec rm", "exec -a ls rm", "nohup rm", "time rm", "time -p rm", `\time -f %e rm`,
		"timeout 5 rm", "timeout -s KILL --kill-after 1 5 rm", "nice rm", "nice -10 rm", "nice -n5 rm", "ionice -c 3 rm", "chrt -f 1 rm", "taskset -c 0 rm",
		"stdbuf -oL rm", "setsid -f rm", "busybox rm", "busybox sh -c rm", "flock f rm", "flock f -c 'ls; rm'", "strace -o '|rm' ls",
		"watch rm", "watch -n 1 'ls; rm'", "watch -x rm", "xargs rm", "xargs -0n 1 rm", "xargs -I {} rm {}", "xargs -i rm", "xargs sh -c rm",
		`find . -exec rm {} \;`, `find . -execdir rm {} +`, `find . -exec ls \; -ok rm \;`, `find . -exec ls "$x" -exec rm \;`,
		`find . -name -exec -exec rm \;`, "sudo env nice timeout 1 xargs rm", "rm() { :; }; command rm",
	)
}

func TestWhatCannotBeDecidedIsUnknown(t *testing.T) {
	expectBoth(t, "UNKNOWN",
		"ls 'open", "ls |", "ls\x00", "ls\r#; rm", "$x", `"$x" a`, "$(echo rm)", "r${x}m", "/bin/r?", "/bin/r[m]", "/none*/ls rm", "$d/ls", `$'r\0x'm`, `$'\cA'`,
		`eval "$x"`, `eval ls *`, `sh -c "ls $x"`, `sh -c "$x"`, "bash $x", `trap "$x" EXIT`, "trap $x", "alias ll='ls -l'", "zsh -c ls",
		"cat f | sh", "bash", "bash <f", "bash x.sh", "bash <(cat f)", "source x", ". x", "bash <<E\nread -n1\n#rm\nE", "bash -ic ls", "bash --rcfile f -c ls",
		"bash -n +n x.sh", "sh -sc ls", "sh -c 'echo &>f rm'", "su -c ls", "coproc ls",
		"env $x", `env "$x" ls`, "env A=$x ls", "env --new ls", "env -S ls", "sudo -s", "sudo -u $u ls", "timeout $t ls", `timeout -s"$x" 1 2 ls`, "exec -a rm busybox",
		"xargs env", "xargs sh -c", "xargs -I{} sh -c 'ls {}'", `xargs -I "$x" ls`, "xargs -I{} -L1 env", "xargs find",
		`find . -exec {} \;`, "find $x", `find . "$x" rm \;`, `find . -name -name "$x" rm \;`, `find . -exec sh -c 'ls {}' \;`,
		"BASH_ENV=f bash -c ls", "LD_PRELOAD=x.so ls", "env LD_PRELOAD=x ls", "export PS4=x", "BASH_CMDS[ls]=/bin/rm", "env 'BASH_FUNC_ls%%=() { rm; }' bash -c ls",
		`PAGER=$x git log`, "hash -p /bin/rm ls", "enable -f x y", "jobs -x rm", "mapfile -C rm", "set -k", "set -o history", "set $x", "shopt -s expand_aliases",
		"git -c core.pager=rm log", `git -c "$x" log`, "git -c alias.x='!rm' x", "git --exec-path=. x", "git --new a -c b=c log",
		"echo $((x))", "echo $(($(cat f)))", `x='a[$(rm)]'; echo $((x))`, "[[ $x -eq 1 ]]", "echo ${a[x]}", "echo ${a:x}", "a[x]=1", "a=([x]=1)", `let "$x"`, `\let x`,
		"false && i=1; echo $((i))", "(i=1); echo $((i))", "i=1 | echo $((i))", "i=1 & echo $((i))", "i=1 ls; echo $((i))", "_=1; echo $((_))",
		"i=0; while :; do echo $((i)); read i; done", `i=0; j=0; f() { echo $((j)); j=$i; }; eval 'i=$x'`, "RANDOM=$x", `i=1; export i={1,x}; echo $((i))`,
		"echo ${!x}", "echo ${x@P}", "echo {$,}{x@P}", "echo {Z..a}", `[[ -v $x ]]`, `[ -v "$x" ]`, `[ "$x" "$y" ]`, "[ -f $x ]", `read "$x"`, `unset 'a[$(rm)]'`,
		`printf -v "$x" a`, `printf "$x" a b`, "printf %n x", `wait -p "$x"`, "declare -n a=b", "declare -i a", `declare "$x"`, `declare -a a="$x"`, `a=(); declare a="$x"`,
		`echo "${x:-'$(rm)'}"`, "echo ${x:-<(rm)}", "ls @($(rm))", "!(rm)", `ls >&"$x"`, "echo \"$\\\n(rm)\"", "cat <<E\nE\\\n\nrm\nE",
	)
	expect(t, allowed, "UNKNOWN",
		"PATH=. ls", "PATH+=:.", "export PATH=.", `\export PATH=.`, "command export {PATH,a}=.", "env PATH=. ls", "read PATH", "read -a PATH", "unset PATH",
		"for PATH in .; do ls; done", "((PATH=1))", "echo ${PATH:=.}", "printf -v PATH .", "printf -vPATH .", "ls {PATH}>f", "getopts a PATH", "f() { local PATH; ls; }",
	)
	expect(t, denyRm, "UNKNOWN", "time -- rm")
	expect(t, denyRm, "PASS", `export PATH="$PATH:bin"; ls`, `"$d/tool"`, "~/bin/tool", "./rmdir", "python -c 'import os'")
}

func TestAllow(t *testing.T) {
	const config = `{"allow":["ls","git status","git stash list","npm test","./gradlew","~/bin/t","bash ci/test.sh","source env","xargs","env"]}`
	expect(t, config, "PASS",
		"git status", `git "status" -s $x`, "git stash list", `git -C "$d" --no-pager status`, "/usr/bin/git status", "xargs git status",
		"./gradlew build", "~/bin/t", "bash ci/test.sh -v", "source env && ls", "cd a; echo; test -f a; true", "env echo", "f() { ls; f; }; f")
	expect(t, config, "FAIL",
		"git", "git push", "git statusx", "git stash", "git stash drop", "git push status", "git -C status push", "npm --silent install", `git "p$x"`,
		"./ls", "/tmp/ls", "/bin/../tmp/ls", "LS", "gradlew", "'~/bin/t'", "bash other.sh", "sudo ls", "eval ls", "time ls", "kill 1", "env cd",
		"f; f() { :; }", "false && f() { :; }; f", "(f() { :; }); f", "f() { :; }; unset f; f", "f() { :; }; env f", "f() { :; }; export -f f; f")
	expect(t, config, "UNKNOWN",
		"git $x", `git "$x"`, "git s*", "git stash $x", "xargs git", "git -c a=b status", "npm --prefix a test", `"$d/ls"`,
		"cd a && ./gradlew", "env -C a ./gradlew", "cd a; bash ci/test.sh")
}

func TestDeny(t *testing.T) {
	const config = `{"deny":["git push --force","git reset","kubectl delete ns","rm -rf","echo","/usr/bin/curl"]}`
	expect(t, config, "FAIL",
		"git reset", "git -C a reset", "git -c a=b --no-pager reset", "git push --force", "git push origin main --force", "git push --forc", "git {reset,a}",
		"kubectl -n prod delete --now ns a", "rm -rf a", "rm -fr a", "rm -r -f a", "rm a -vfr", "echo", "curl", "echo() { :; }; echo")
	expect(t, config, "PASS",
		"git", "git log reset", "git -C reset log", "git --no-pager log reset", "git push", "git push --force-with-lease", `git push origin "a/$b"`, "git commit $x",
		"kubectl get delete ns", "kubectl delete pod ns", "kubectl --v=1 get delete ns", "rm -r a", "rm a -- -rf", "rm ./*", "rm --force a")
	expect(t, config, "UNKNOWN", "git $x", `git "$x"`, "git -C $d log", `git push "$x"`, "kubectl $x", `kubectl "$x" delete ns`, "rm *", "xargs rm")
	expect(t, `{"allow":["git"],"deny":["git push"]}`, "FAIL", "git push", "ls")
	expect(t, `{"allow":["git"],"deny":["git push"]}`, "PASS", "git pull")
}

func TestFindings(t *testing.T) {
	for _, c := range []struct {
		config, value string
		want          []string
	}{
		{denyRm, `"echo é; rm\n sh -c 'ls; /bin/rm'"`, []string{`/command 1:9 8-10 command_denied: "rm" is denied`, `/command 2:13 23-30 command_denied: "rm" is denied`}},
		{denyRm, `"eval \"ls \\\"a\\\"; rm\""`, []string{`/command 1:6 5-19 command_denied: "rm" is denied`}},
		{denyRm, `["bash","-lc","ls\nrm x"]`, []string{`/command/2 2:1 3-5 command_denied: "rm" is denied`}},
		{denyRm, `["rm -rf a"]`, []string{`/command/0 1:1 0-8 command_undecided: "rm -rf a" looks like a command line, but a list is one program and its arguments`}},
		{denyRm, `["echo","$(rm)",";","rm"]`, nil},
		{denyRm, `"ls; $x"`, []string{`/command 1:5 4-6 command_undecided: "$x" names a program that is not known until the line runs`}},
		{`{"allow":["git status"]}`, `"git -C a push b $(id)"`, []string{
			`/command 1:1 0-13 command_not_allowed: "git -C a push" is not allowed`, `/command 1:19 18-20 command_not_allowed: "id" is not allowed`}},
	} {
		outputs, err := call(t.Context(), c.config, jsonvalue.MustParse(c.value))
		var got []string
		for _, e := range outputs.At("/result/evidence").Items() {
			d := e.Get("structured_data")
			got = append(got, fmt.Sprintf("%s %s:%s %s-%s %s: %s",
				d.Get("pointer").Text(), d.Get("line"), d.Get("column"), d.Get("start"), d.Get("end"), d.Get("code").Text(), e.Get("message").Text()))
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %v\n got %q\nwant %q", c.value, err, got, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, config := range []string{`{}`, `{"allow":[]}`, `{"deny":[" "]}`, `{"deny":["rm *"]}`, `{"deny":["rm, mv"]}`, `{"deny":["curl | sh"]}`, `{"deny":"rm"}`} {
		expect(t, config, "ERROR", "ls")
	}
	for _, value := range []string{`null`, `1`, `{"command":"ls"}`, `[]`, `["ls",1]`} {
		if outputs, err := call(t.Context(), denyRm, jsonvalue.MustParse(value)); err == nil {
			t.Errorf("%s: got %s", value, outputs)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := call(ctx, denyRm, jsonvalue.String("rm")); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancellation: %v", err)
	}
}

func TestWorkIsBounded(t *testing.T) {
	expect(t, denyRm, "UNKNOWN",
		strings.Repeat("(", 1<<20), "ls "+strings.Repeat("a", 1<<20), strings.Repeat("$(", 1<<19), strings.Repeat("eval ", 100)+"rm", strings.Repeat("env ", 100)+"rm",
		strings.Repeat("watch ", 15)+"ls", "ls "+strings.Repeat("{a,b}", 40), "ls "+strings.Repeat("{a,b}", 1<<16), strings.Repeat("ls;", 1<<17)+"rm",
		"echo $(("+strings.Repeat("x+", 1<<16)+"1))", "find "+strings.Repeat("-a -newer -exec ls ", 1<<13), "xargs "+strings.Repeat("-Ia ", 1<<13)+strings.Repeat("b ", 1<<13))
	expect(t, denyRm, "PASS", "ls {1..999999999}", "cat <<'E'\n"+strings.Repeat("a line of a file\n", 1<<15)+"E")
}

func FuzzLine(f *testing.F) {
	for _, seed := range slices.Concat(contexts, tokens) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ToValidUTF8(line, "?")
		outputs, err := call(t.Context(), `{"allow":["ok a","./x"],"deny":["bad","git push -f"]}`, jsonvalue.String(line))
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range outputs.At("/result/evidence").Items() {
			start, _ := e.At("/structured_data/start").Int()
			if end, _ := e.At("/structured_data/end").Int(); start > end || int(end) > len([]rune(line)) {
				t.Fatalf("%s is outside the line", e)
			}
		}
		if outputs, err := call(t.Context(), denyRm, jsonvalue.String("rm\n"+line)); capabilitytest.Status(outputs, err) == "PASS" {
			t.Fatal("a first line of rm passed")
		}
	})
}
