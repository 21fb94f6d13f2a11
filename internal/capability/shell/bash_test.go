package shell_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
	passed := 0
	testenv.Property(t, 2000, func(t *rapid.T) {
		line := generateLine(t)
		if capabilitytest.Status(call(t.Context(), `{"deny":["bad"]}`, jsonvalue.String(line))) != "PASS" {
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
