package stdio_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/internal/stdio/stdiotest"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

func TestMain(m *testing.M) {
	stdiotest.Main()
	os.Exit(m.Run())
}

type callFunc func(ctx context.Context, input string) (provider.Response, error)

func newPool(t testing.TB, size int) *stdio.Pool {
	pool := stdio.NewPool(size)
	t.Cleanup(pool.Close)
	return pool
}

func prepare(t testing.TB, pool *stdio.Pool, spec stdio.Spec) provider.Operation {
	t.Helper()
	p, err := pool.Register(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	operation, err := p.Capabilities[0].Prepare(jsonvalue.Object())
	if err != nil {
		t.Fatal(err)
	}
	return operation
}

func register(t testing.TB, pool *stdio.Pool, spec stdio.Spec) callFunc {
	t.Helper()
	operation := prepare(t, pool, spec)
	return func(ctx context.Context, input string) (provider.Response, error) {
		return operation.Call(ctx, jsonvalue.MustParse(input))
	}
}

// must returns the outputs of a call that has to work.
func (call callFunc) must(t testing.TB, input string) jsonvalue.Value {
	t.Helper()
	response, err := call(t.Context(), input)
	if err != nil {
		t.Errorf("%.80s: %v", input, err)
	}
	return response.Outputs
}

func pinned(role string) stdio.Spec {
	spec := stdiotest.Spec(role)
	spec.Manifest = stdiotest.Manifest()
	return spec
}

func requireError(t testing.TB, err error, code string, parts ...string) {
	t.Helper()
	failure, ok := errors.AsType[*provider.Error](err)
	if !ok || failure.Code != code || len(failure.Message) > 1000 {
		t.Fatalf("got %v, want a short %s", err, code)
	}
	for _, part := range parts {
		if !strings.Contains(failure.Message, part) {
			t.Errorf("%q lacks %q", failure.Message, part)
		}
	}
}

// faults maps a quirk of one call to its code and part of its message.
var faults = map[string][2]string{
	"crash":              {contract.CodeViolation, "ended without answering invoke (exit status 7)"},
	"log":                {contract.CodeViolation, `belongs on stderr: "working"`},
	"flood-stdout":       {contract.CodeViolation, "not a frame"},
	"flood-stderr":       {"TRANSPORT_ERROR", "more than 1 MiB to stderr"},
	"flood-events":       {contract.CodeViolation, "more than 10000 events"},
	"flood-large-events": {contract.CodeViolation, "16 MiB"},
	"huge-frame":         {contract.CodeViolation, "over the limit"},
	"half-frame":         {contract.CodeViolation, "ended inside a frame"},
	"twice":              {contract.CodeViolation, "answered twice"},
	"event-after":        {contract.CodeViolation, "which has ended"},
	"newline-after":      {contract.CodeViolation, "not a frame"},
	"wrong-id":           {contract.CodeViolation, "no request had"},
	"cancelled":          {contract.CodeViolation, "no cancel was requested"},
	"empty-evidence":     {contract.CodeInvalidOutput, "/payload"},
	"scalar":             {contract.CodeInvalidOutput, "an object of output ports"},
	"error":              {"com.example.broken", "it broke"},
	"refuse":             {"com.example.busy", "not now"},
}

func TestAFaultFailsOnlyItsOwnCall(t *testing.T) {
	for quirk, want := range faults {
		t.Run(quirk, func(t *testing.T) {
			call := register(t, newPool(t, 1).Patient(), pinned(""))
			for range 2 { // on a new session, then on a warm one
				response, err := call(t.Context(), `{"do":"`+quirk+`"}`)
				requireError(t, err, want[0], want[1])
				if !response.Outputs.IsZero() {
					t.Errorf("the outputs %s were kept", response.Outputs)
				}
				call.must(t, `{}`)
			}
		})
	}
}

func TestACrashKeepsWhatWasReceived(t *testing.T) {
	response, err := register(t, newPool(t, 1).Patient(), pinned(""))(t.Context(), `{"do":"crash"}`)
	requireError(t, err, contract.CodeViolation, "stderr ends: ...", "noise\n[31mout of luck")
	if len(response.Evidence) != 1 || *response.Usage["tokens"].Value != 7 {
		t.Errorf("got %+v", response)
	}
}

func TestEventsAndFinalUsage(t *testing.T) {
	response, err := register(t, newPool(t, 1).Patient(), pinned(""))(t.Context(), `{"do":"events"}`)
	if err != nil || len(response.Evidence) != 1 || len(response.Usage) != 1 || response.Usage["tokens"].Minimum != nil {
		t.Errorf("got %+v, %v", response, err)
	}
}

func TestUnadvertisedUsageKeepsTheOutputs(t *testing.T) {
	response, err := register(t, newPool(t, 1), stdiotest.Spec("unadvertised-usage"))(t.Context(), `{}`)
	requireError(t, err, contract.CodeInvalidOutput, "resource_reporting")
	if !response.Outputs.Has("pid") || len(response.Usage) != 1 {
		t.Errorf("got %+v", response)
	}
}

func TestFaultsAtTheStart(t *testing.T) {
	for role, want := range map[string][]string{
		"banner":           {contract.CodeViolation, "Starting up"},
		"crash-at-start":   {contract.CodeViolation, "initialize (exit status 3); stderr: no module named checks"},
		"other-version":    {contract.CodeContractVersion, `"0.2"`},
		"invalid-manifest": {contract.CodeInvalidOutput, "/manifest/provider_id"},
		"other-manifest": {contract.CodeViolation, `/provider_version: expected "1", reported "2"`,
			"/capabilities/0/lifecycle_features/streaming: expected true, reported false"},
	} {
		_, err := register(t, newPool(t, 1).Patient(), pinned(role))(t.Context(), `{}`)
		requireError(t, err, want[0], want[1:]...)
	}
}

func TestRegister(t *testing.T) {
	pool := newPool(t, 1)
	missing := stdio.Spec{Argv: []string{"openverify-no-such-program"}}
	_, err := pool.Register(t.Context(), missing)
	requireError(t, err, "TRANSPORT_ERROR", "cannot be started")
	_, err = pool.Register(t.Context(), stdio.Spec{})
	requireError(t, err, "TRANSPORT_ERROR", "argv is empty")

	missing.Manifest = stdiotest.Manifest()
	p, err := pool.Register(t.Context(), missing)
	if err != nil || p.ID != "com.example.fake" || p.Capabilities[0].Kind != "DERIVE" || !p.Setup.Get("manifest").Equal(missing.Manifest) {
		t.Errorf("a pinned provider must not be started: got %+v, %v", p, err)
	}
	missing.Manifest = missing.Manifest.With("provider_version", jsonvalue.Int(1))
	_, err = pool.Register(t.Context(), missing)
	requireError(t, err, contract.CodeInvalidOutput, "/provider_version")

	if p, err := pool.Register(t.Context(), stdiotest.Spec("no-vcp")); err != nil || len(p.Capabilities) != 0 {
		t.Errorf("a provider without VCP has no usable capability: got %+v, %v", p, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = pool.Register(ctx, stdiotest.Spec("hang-at-start"))
	requireError(t, err, "TIMEOUT")
}

func TestSessionsAreReusedAndBounded(t *testing.T) {
	call := register(t, newPool(t, 2), stdiotest.Spec(stdiotest.Served))
	var pids sync.Map
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			for range 25 {
				pids.Store(call.must(t, `{"do":"pid"}`).Get("pid").String(), true)
			}
		})
	}
	calls.Wait()
	count := 0
	for range pids.Range {
		count++
	}
	if count > 2 {
		t.Errorf("%d processes served a pool of 2", count)
	}
}

func TestAnErrorOrALongLogKeepsTheSession(t *testing.T) {
	call := register(t, newPool(t, 1).Patient(), pinned(""))
	for _, quirk := range []string{"error", "refuse", "chatty", "", "chatty", "", "chatty"} {
		_, _ = call(t.Context(), `{"do":"`+quirk+`"}`)
	}
	if calls := call.must(t, `{}`).Get("calls").String(); calls != "8" {
		t.Errorf("this was call %s of its process, want 8", calls)
	}
}

func TestProvidersThatServeOneCall(t *testing.T) {
	for role, calls := range map[string]int{"one-shot": 20, "exits-after-ack": 20, "exits-unread": 5, "no-cancel": 3, "always-cancelled": 3, "lingers": 2} {
		t.Run(role, func(t *testing.T) {
			call := register(t, newPool(t, 1), stdiotest.Spec(role))
			for range calls {
				if got := call.must(t, `{}`).Get("calls").String(); got != "1" {
					t.Fatalf("this was call %s of its process", got)
				}
			}
			call.must(t, `{"larger than a pipe":"`+strings.Repeat("x", 1<<20)+`"}`)
		})
	}
}

func TestAProviderThatReadsOnItsWayOutIsNotReused(t *testing.T) {
	call := register(t, newPool(t, 1).Wary(), stdiotest.Spec("exits-soon"))
	for range 5 {
		if got := call.must(t, `{}`).Get("calls").String(); got != "1" {
			t.Fatalf("this was call %s of its process", got)
		}
	}
}

func TestALateSecondAnswerSparesTheNextCall(t *testing.T) {
	call := register(t, newPool(t, 1).Patient(), pinned(""))
	call.must(t, `{"do":"twice-late"}`)
	if first, second := call.must(t, `{}`), call.must(t, `{}`); first.Get("pid").Equal(second.Get("pid")) {
		t.Error("the session was kept")
	}
}

func TestAFalsePromiseIsStillNoticed(t *testing.T) {
	call := register(t, newPool(t, 1).Patient(), pinned("false-promise"))
	_, err := call(t.Context(), `{"do":"twice-at-once"}`)
	requireError(t, err, contract.CodeViolation, "answered twice")
	call.must(t, `{"do":"twice-late"}`)
	call.must(t, `{}`)
}

func TestCancelIsSentAndTheAnswerDropped(t *testing.T) {
	call := register(t, newPool(t, 1).Patient(), pinned(""))
	note := filepath.Join(t.TempDir(), "note")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(note); err != nil && ctx.Err() == nil; _, err = os.Stat(note) {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	response, err := call(ctx, `{"do":"await-cancel","note":`+jsonvalue.String(note).String()+`}`)
	requireError(t, err, "CANCELLED")
	if got, _ := os.ReadFile(note); string(got) != "cancel" || len(response.Evidence) != 1 || !response.Outputs.IsZero() {
		t.Errorf("the provider got %q, and we got %+v", got, response)
	}
	call.must(t, `{}`)
}

func TestTimeoutsWhileRunningAndWaiting(t *testing.T) {
	call := register(t, newPool(t, 1), stdiotest.Spec(stdiotest.Served))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	failures := make(chan error)
	for range 3 {
		go func() {
			_, err := call(ctx, `{"do":"wait"}`)
			failures <- err
		}()
	}
	for range 3 {
		requireError(t, <-failures, "TIMEOUT")
	}
	call.must(t, `{"do":"print"}`)
}

func TestTheReferencesHelperRunsWarm(t *testing.T) {
	call := register(t, newPool(t, 1), stdiotest.Python(t))
	_, err := call(t.Context(), `{"text":"raise"}`)
	requireError(t, err, provider.CodeComputation, "asked to")
	for text, want := range map[string]string{"é": "PASS", "too long": "FAIL"} {
		if got := call.must(t, `{"text":"`+text+`"}`).At("/result/verdict").Text(); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
