package shell_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/openverify/openverify/internal/capability/capabilitytest"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

// Generated lines are really run. They have no slash and no parent folder in them,
// and their PATH has only wrappers and two stand-ins, so they touch nothing but
// a temporary folder.
var (
	// In a context, "@@" is another line, and "%%" is that line in single quotes.
	contexts = []string{
		"ok; @@", "ok && @@", "ok | @@", "(@@)", "{ @@; }", "ok $(@@)", `ok "$(@@)"`, "ok `@@`", "ok \"`@@`\"", "ok <(@@)", "ok # @@", "ok #\n@@",
		"ok @@", "ok %%", `ok "@@"`, "ok $%%", "x=%%", "x=(@@)", "ok ${x:-@@}", `ok "${x:-@@}"`, `ok "${x#%%}"`, "ok ${PATH#@@}", "ok $((1)) @@",
		"ok <<E\n@@\nE", "ok <<'E'\n@@\nE", "ok <<-E\n\t@@\n\tE", "ok <<E\nE\n@@", "ok $(ok <<'E'\n@@\nE\n)", "ok <<<%%", "ok >&%%",
		"[[ a =~ @@ ]]", "[[ a == @@ ]]", "[[ %% -eq 1 ]]", "[ @@ ]", "case a in a) @@;; esac", "for x in 1; do @@; done", "if ok; then @@; fi", "f() { @@; }; f",
		"x=%%; ok $((x))", "x=1; @@; ok $((x))", "x=%%; [ $x ]", "declare x=%%", "read %%", "printf %% a", "a[$(@@)]", "{ok,@@}", "{@@,ok}", "time @@", "! @@",
		"eval %%", "eval @@", "sh -c %%", "bash -c %%", "trap %% EXIT", "command @@", "exec @@", "env x=1 @@", "nice -n 1 @@", "timeout 9 @@", "ok | xargs @@",
		`find . -prune -exec @@ \;`,
	}
	// These lie where a parser may well part ways with bash.
	awkward = []string{
		"ok # a \\\nbad", "ok \\\n#a\nbad", "ok a\\\n#;bad", "ok $(ok)#;bad", "ok ''#;bad", "ok ${x}#;bad", "ok <(ok)#;bad", "ok `ok`#;bad", "x=(a)#;bad",
		"ok $((1))#;bad", "ok $x#;bad", "x=#;bad", "ok >a#;bad", "ok $#;bad", "ok `ok '`;bad;`'`", "ok `ok \\`bad\\``", "ok \\\\\nbad", "ok \\\\\\\n;b\\\nad",
		"ok \"\\\\\n$(bad)\"", "ok <<E\n\\\\\nE\nbad\nE", "ok <<E\na\\\nE\n'$(bad)'\nE", "ok <<E\n$(ok '\nE\nbad\n')\nE", "ok <<E\n${x}E\n'$(bad)'\nE",
		"ok <<E\n$(ok)E\nok '$(bad)'\nE", "ok <<E\n\\\nE\nbad\nE", "ok <<-E\n\t\\\n\tE\nok '$(bad)'\nE", "ok <<E\n\\\\$(bad)\nE", "ok <<'E'F\nEF\nbad\nE", "ok <<''\n\nbad\n",
		"ok $(ok <<E\nE)\nbad\nE\n)", "ok <<A <<'B'\n$(bad)\nA\nB", "ok <<'A' <<B\nA\n$(bad)\nB", "ok <<'E' $(\nbad\nE\n)\nE", "ok <<'E' <(\nbad\nE\n)\nE",
		"ok $(ok <<'E')\nbad\nE", "ok <<'E' && [[ a\n]]\nE\nbad", "[[ a ]] <<E\n'$(bad)'\nE", "ok <<E; let 1\nok '$(bad)'\nE", "ok <<E; [[ a ]]\nok '$(bad)'\nE",
		"ok <<E; ((1))\nok '$(bad)'\nE", "ok <<E; x=(\nE\n)\nbad", "ok <<E; (ok)\nok '$(bad)'\nE", "ok <<E; case a in a) ;; esac\nok '$(bad)'\nE",
		`ok "${x:-'}"; bad; "'}"`, `ok ${x:-{}; bad; ok }`, `ok "${x:-"'$(bad)'"}"`, `ok "${x:-$'\x24(bad)'}"`, `ok $$'\'; bad; #'`, `ok "$$(bad)" $$$(bad)`,
		"let 1<(bad)", "let 1&bad", "let 1|bad", "x=1; let x&&bad", "bad=1; let 1&&bad", "bad=1; let 0||bad", "bad=1; let 1|bad", "bad=1; let 1&bad", "bad=1; let 1<(bad)",
		"bad=1; ((bad) )", "bad=1; ok $((bad) )", "bad=1; ((1 #\n)); bad", "bad=1; ok a[1&&bad]", "declare a[0]=1 b['$(bad)']=1", "ok {a['$(bad)']}>f", "a=(['$(bad)']=1)",
		"a=([1+'$(bad)']+=1)", "x='a[$(bad)]'; a=([x]+=1)", "x='a[$(bad)]'; ok $[x]", "x='a[$(bad)]'; ok \"$[x]\"", "x='a[$(bad)]'; [[ ! x -eq 1 ]]", "x='a[$(bad)]'; [[ a && x -eq 1 ]]",
		"x='a[$(bad)]'; [[ 1 -eq x && a ]]", "x='a[$(bad)]'; [[ -v $x && a ]]", "x='a[$(bad)]'; ok ${#a[x]} ${PATH:1:x}", "x='a[$(bad)]'; y=x; ok $((y))", "x='a[$(bad)]'; ok ${!x[@]:0}",
		"[[ a =~ (<(bad)) ]]", "[[ a =~ a|$(bad) ]]", "[[ a =~ ( ]]; bad; ) ]]", "[[ a == @(`bad`) ]]", "x=1 y+=1 bad", "x=1 >f y=1 bad", ">f x=1 bad", "a[0]=1 bad", "x\\\n=1 bad",
		"time ! bad", "! time bad", "time -p -- bad", "time x=1 bad", "ok | time bad", "function f { bad; }", "f() bad", "{,} bad", "{,}{,} bad", "{{,},} bad", "{b}a,b}ad", "{},bad}",
		"b{a..a..1}d", "{ok,\\\nbad}", "$'b\\141d'", "$'bad\\0x'", "$'b\\x{61}d'", "b$''ad", "b$\"a\"d", "$\"\"bad", "ok 1>&'$(bad)'", "export x=1 >f $(bad)", "ok\vbad",
		"ok <<E; [[ a ]]\nE\nbad\nE", "ok <<E; let 1\nE\nbad\nE", "ok <<E; [[ a ]]\nok '$(bad)'\n\nE", "x=(a)\\\n#;bad", "x=(a#b\n); bad", "x=(a)b bad", "x=(a)'' bad", "x=() bad",
		"ok \\ #;bad", "ok \\;#;bad", "ok @(a)#;bad", "ok {a,b}#;bad", "[[ a ]]#\nbad", "[[ a =~ a#b ]];bad", "[[ a =~ a;bad;]]", "[[ a =~ a&&$(bad) ]]", "declare x=(a)#;bad",
		"ok {\\\na['$(bad)']}>f", "ok {a[$(bad)]}>f", "x='a[$(bad)]'; ok {a[x]}>f", "x='a[$(bad)]'; >f {a[x]}>f", "x='a[$(bad)]'; ok \\\n{a[x]}>f", "x='a[$(bad)]'; ok $((1 #x\n))",
		"ok $((1 # $(bad)\n))", "((1 # $(bad)\n))", "ok ${a[1 # $(bad)\n]}", "ok $[1 # $(bad)\n]", "ok ${x:- # $(bad)\n}", "ok ${PATH:1 # $(bad)\n}", "a[1 # $(bad)\n]=1",
		"ok <<E\n$(ok # )\nbad)\nE", "ok <<E\n${x:-\nE\nbad\n}\nE", "ok <<E\n`ok '`$(bad)`'`\nE", "ok <<E\n${x:-\"'$(bad)'\"}\nE", "ok <\\\n(bad)", "ok &\\\n& bad", "ok <\\\n<E\n'$(bad)'\nE",
		"export x=1\\\n;bad", "x=1; let x\\\n;bad", "x='a[$(bad)]'; test -v \"$x\"", "x='a[$(bad)]'; i=1; i+=$x; ok $((i))", "x='a[$(bad)]'; for i in 1 $x; do ok $((i)); done",
		"x='a[$(bad)]'; a1=$x; i=1; ok $((a$i))", "x='($(bad))'; f() { local -a y; local y=$x; }; f", "x='($(bad))'; y[0]=1; export y=$x; readonly y=$x", "x='a[$(bad)]'; OPTIND=$x",
		"x='a[$(bad)]'; ok ${x:+${!x}}", "x='$(bad)'; ok ${x[0]@P} ${x[@]@P}", "x='a[$(bad)]'; shift $x; exit $x", "x='a[$(bad)]'; printf %d $x; read -t \"$x\" y; [ -t \"$x\" ]", "ok\f#;bad",
	}
	tokens = []string{
		"'", `"`, `\`, "`", "$", "$(", "(", ")", "{", "}", "${x", "[", "]", "#", "\n", "\\\n", " ", "\t", "\r", ";", "&&", "|", ",", "*", "=", "!", "<", "-", "--",
		"E", "\nE\n", "''", "$'", "bad", " bad ", ";bad;", "$(bad)", "'$(bad)'", "<(bad)", "\nbad\n",
	}
)

func generateLine(t *rapid.T) string {
	line := rapid.SampledFrom([]string{"bad", "$(bad)", "'$(bad)'", "ok bad", "ok"}).Draw(t, "core")
	for _, outer := range rapid.SliceOfN(rapid.SampledFrom(contexts), 1, 3).Draw(t, "contexts") {
		line = strings.NewReplacer("@@", line, "%%", "'"+strings.ReplaceAll(line, "'", `'\''`)+"'").Replace(outer)
	}
	for _, token := range rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 3).Draw(t, "tokens") {
		at := int(rapid.Uint32().Draw(t, "at")*2654435761>>8) % (len(line) + 1) // spread out, as rapid favours small numbers
		line = line[:at] + token + line[at:]
	}
	return line
}

func TestBashRunsNothingThatAPassMissed(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	bin, dir := t.TempDir(), t.TempDir()
	log := filepath.Join(bin, "log")
	for name, body := range map[string]string{"ok": "", "bad": ": >'" + log + "'"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"bash", "sh", "env", "nice", "timeout", "xargs", "find"} {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	runsBad := func(line string) bool {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, bash, "--norc", "-c", "--", line)
		cmd.Dir, cmd.Env, cmd.WaitDelay = dir, []string{"PATH=" + bin, "HOME=" + dir, "FUNCNEST=4"}, 5*time.Second
		_, _ = cmd.CombinedOutput() // which also waits for process substitutions; many lines fail
		return os.Remove(log) == nil
	}
	if !runsBad("ok $(bad)") || runsBad("ok bad") {
		t.Fatal("the stand-ins do not work")
	}
	passes := func(line string) bool {
		return capabilitytest.Status(call(t.Context(), `{"deny":["bad"]}`, jsonvalue.String(line))) == "PASS"
	}
	missed := slices.DeleteFunc(slices.Clone(awkward), func(line string) bool { return !passes(line) || !runsBad(line) })
	if len(missed) > 0 {
		t.Fatalf("these passed, and bash ran bad: %q", missed)
	}
	passed := 0
	testenv.Property(t, 1000, func(t *rapid.T) {
		line := generateLine(t)
		if !passes(line) {
			return
		}
		passed++
		if runsBad(line) {
			t.Fatalf("%q passed, and bash ran bad", line)
		}
	})
	if t.Logf("bash ran %d lines that passed", passed); passed == 0 {
		t.Fatal("no line passed")
	}
}
