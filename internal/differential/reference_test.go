package differential

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/openverify/openverify/internal/testenv"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// scale chooses between the size of the default run and that of the full one.
func scale(sample, full int) int {
	if os.Getenv("OPENVERIFY_DIFFERENTIAL") == "full" {
		return full
	}
	return sample
}

type request struct {
	Op            string          `json:"op"`
	Type          string          `json:"type,omitzero"`
	Document      string          `json:"document"`
	Inputs        jsonvalue.Value `json:"inputs,omitzero"`
	OpportunityID string          `json:"opportunity_id,omitzero"`
}

type reply struct {
	Code       string          `json:"code"` // empty unless refused
	Message    string          `json:"message"`
	Document   string          `json:"document"`   // the record of a run, or the serialization of what was parsed
	Inspection jsonvalue.Value `json:"inspection"` // of a definition that was parsed
}

// reference is a Python process that runs testdata/driver.py.
type reference struct {
	requests *json.Encoder
	replies  *json.Decoder
}

func startReference(t *testing.T) *reference {
	t.Helper()
	cmd := exec.Command(testenv.Reference(t, "python"), "testdata/driver.py")
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Errorf("the reference's driver: %v", err)
		}
	})
	return &reference{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

func (r *reference) ask(t *testing.T, question request) (answer reply) {
	t.Helper()
	if err := errors.Join(r.requests.Encode(question), r.replies.Decode(&answer)); err != nil {
		t.Fatalf("the reference's driver: %v", err)
	}
	return answer
}

func (r *reference) parse(t *testing.T, objectType string, document []byte) reply {
	t.Helper()
	return r.ask(t, request{Op: "parse", Type: objectType, Document: string(document)})
}

// eachSeed runs a subtest for each seed, with a reference to itself. The
// subtests finish after the calling test's function returns.
func eachSeed(t *testing.T, seeds int, test func(t *testing.T, seed uint64, ref *reference)) {
	t.Helper()
	idle := make(chan *reference, scale(1, 2))
	for range cap(idle) {
		idle <- startReference(t)
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			ref := <-idle
			defer func() { idle <- ref }()
			test(t, uint64(seed), ref)
		})
	}
}

// codeOf returns the code of a refusal, or "" for none.
func codeOf(t *testing.T, err error) string {
	t.Helper()
	if refusal, ok := errors.AsType[*vcp.Error](err); ok {
		return refusal.Code
	}
	if err != nil {
		t.Fatalf("an error without a code: %v", err)
	}
	return ""
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
