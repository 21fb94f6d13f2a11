package providercheck

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/internal/stdio/stdiotest"
	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
)

func TestMain(m *testing.M) {
	stdiotest.Main()
	os.Exit(m.Run())
}

// having returns the names of the checks with a status.
func having(r Report, status Status) (names []string) {
	for _, check := range r.Checks {
		if check.Status == status {
			names = append(names, check.Name)
		}
	}
	return names
}

func requireVerdict(t *testing.T, r Report, want Verdict) {
	t.Helper()
	if r.Status != want {
		text, _ := json.MarshalIndent(r, "", " ")
		t.Fatalf("want %s, got %s", want, text)
	}
}

func TestSoundProvidersPassEveryCheck(t *testing.T) {
	example := filepath.Join(testenv.Root(), "examples", "stdio-provider")
	for name, spec := range map[string]func(*testing.T) stdio.Spec{
		"Serve": func(*testing.T) stdio.Spec { return stdiotest.Spec(stdiotest.Served) },
		"fake":  func(*testing.T) stdio.Spec { return stdiotest.Spec("") },
		"Python example": func(t *testing.T) stdio.Spec {
			return stdio.Spec{Argv: []string{testenv.Reference(t, "python"), filepath.Join(example, "provider.py")}}
		},
		"Go example": func(t *testing.T) stdio.Spec {
			program := filepath.Join(t.TempDir(), "provider.exe")
			if out, err := exec.Command("go", "build", "-o", program, example).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			return stdio.Spec{Argv: []string{program}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := Run(t.Context(), spec(t), Options{})
			requireVerdict(t, r, Conforming)
			for _, check := range r.Checks {
				if slowExit := check.Name == "exit-at-eof"; check.Status != Passed && !slowExit {
					t.Errorf("%+v", check)
				}
			}
		})
	}
}

func TestTheReferencesHelperConforms(t *testing.T) {
	r := Run(t.Context(), stdiotest.Python(t), Options{Timeout: time.Minute})
	requireVerdict(t, r, Conforming)
	t.Log("warnings:", having(r, Warning), "not checked:", having(r, NotChecked))
}

func TestEachCheckCanFindFault(t *testing.T) {
	refusals := "unknown-capability unknown-capability-version invocation-contract-version malformed-invocation invalid-input invalid-config " +
		"cancel-unknown deadline initialize-version work-before-initialize second-initialize unknown-method"
	shown := map[string]bool{}
	for _, c := range []struct {
		role           string
		failed, warned string
		silent         bool // it has to be waited for
	}{
		{role: "banner", failed: "initialize"},
		{role: "crash-at-start", failed: "initialize"},
		{role: "invalid-manifest", failed: "initialize"},
		{role: "other-manifest", failed: "manifest"},
		{role: "crash", failed: "invocation"},
		{role: "wrong-output", failed: "invocation"},
		{role: "bad-result", warned: "invocation"},
		{role: "twice", failed: "clean-stdout second-invocation"},
		{role: "farewell", failed: "clean-stdout"},
		{role: "slow-exit", warned: "exit-at-eof"},
		{role: "ignores-eof", failed: "exit-at-eof", silent: true},
		{role: "one-shot", warned: "second-invocation cancel-finished cancel-running"},
		{role: "no-cancel", failed: "cancel-running cancel-finished"},
		{role: "refuses-nothing", failed: refusals, warned: "reused-invocation-id budget"},
		{role: "wrong-codes", failed: refusals, warned: "reused-invocation-id budget"},
		{role: "ignores-deadline", failed: "deadline"},
		{role: "ignores-bad-json", failed: "bad-json", silent: true},
		{role: "survives-bad-frame", failed: "bad-frame", silent: true},
	} {
		for _, name := range strings.Fields(c.failed + " " + c.warned) {
			shown[name] = true
		}
		t.Run(c.role, func(t *testing.T) {
			t.Parallel()
			spec, opts := stdiotest.Spec(c.role), Options{}
			if c.role == "other-manifest" {
				spec.Manifest = stdiotest.Manifest()
			}
			if c.silent {
				opts.Timeout = time.Second
			}
			r := Run(t.Context(), spec, opts)
			requireVerdict(t, r, map[bool]Verdict{true: Conforming, false: Nonconforming}[c.failed == ""])
			for status, names := range map[Status]string{Failed: c.failed, Warning: c.warned} {
				for _, name := range strings.Fields(names) {
					i := slices.IndexFunc(r.Checks, func(check Check) bool { return check.Name == name })
					if check := r.Checks[i]; check.Status != status || check.Seen == "" || check.Fix == "" {
						t.Errorf("want %s with advice, got %+v", status, check)
					}
				}
			}
		})
	}
	for _, r := range slices.Concat(openingRules, sessionRules()) {
		if !shown[r.name] {
			t.Errorf("no case shows that %s can find fault", r.name)
		}
	}
}

func TestWhatWasNotCheckedDoesNotPass(t *testing.T) {
	r := Run(t.Context(), stdio.Spec{Argv: []string{"openverify-no-such-program"}}, Options{})
	requireVerdict(t, r, Nonconforming)
	if len(having(r, NotChecked)) != len(r.Checks)-1 {
		t.Errorf("got %+v", r)
	}
	for _, role := range []string{"error", "refuse", "no-vcp", "hard-to-sample"} {
		requireVerdict(t, Run(t.Context(), stdiotest.Spec(role), Options{}), Incomplete)
	}
	r = Run(t.Context(), stdiotest.Spec("takes-anything"), Options{})
	if got := having(r, NotChecked); !slices.Equal(got, []string{"invalid-input", "invalid-config"}) {
		t.Errorf("not checked: %v", got)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	requireVerdict(t, Run(ctx, stdiotest.Spec("hang-at-start"), Options{}), Incomplete)
}

func TestAGivenInput(t *testing.T) {
	requireVerdict(t, Run(t.Context(), stdiotest.Spec("hard-to-sample"), Options{Input: jsonvalue.MustParse(`{"a":"1234"}`)}), Conforming)
	requireVerdict(t, Run(t.Context(), stdiotest.Spec(""), Options{Input: jsonvalue.Int(1)}), Incomplete)
}

func TestDerivedSamples(t *testing.T) {
	for schema, fits := range map[string]bool{
		`true`: true,
		`{"type":"array","minItems":2,"items":{"type":["string","null"],"minLength":9}}`:                                       true,
		`{"required":["a","b"],"properties":{"a":{"$ref":"#/$defs/n"}},"$defs":{"n":{"type":"integer","exclusiveMinimum":4}}}`: true,
		`{"anyOf":[{"type":"string","maxLength":2},{"enum":[3]}]}`:                                                             true,
		`{"type":"string","pattern":"^a$","examples":["a"]}`:                                                                   true,
		`{"type":"object","required":["a"],"properties":{"a":{"$ref":"#"}}}`:                                                   false,
	} {
		if v, err := givenOrDerived("input", jsonvalue.Value{}, jsonschema.MustCompile(schema)); (err == nil) != fits {
			t.Errorf("%s: got %.80s, %v", schema, v, err)
		}
	}
}
