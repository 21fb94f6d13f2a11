package stdio

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/jsonvalue"
)

var errUnsent = errors.New("the provider's stdin is closed")

// A session is one process that serves one call at a time. The calling
// goroutine does its own writing and reading, since handing messages between
// goroutines would cost more than the rest of a call.
type session struct {
	*Process
	waits      waits
	idPrefix   string
	calls      int
	answeredAt time.Time
	silence    *time.Timer // see confirm
	promised   bool        // see contract.ExtensionWarm
	spent      bool        // it must not be given another call

	mu      sync.Mutex // held against interrupt
	rules   contract.Session
	frame   []byte
	running string // the invocation that awaits its answer
}

func newSession(process *Process, known *contract.Manifest, w waits) *session {
	return &session{Process: process, waits: w, idPrefix: rand.Text(), rules: contract.Session{Known: known, SkipSchemas: true}}
}

// initialize opens the session, and requires the known manifest if there is one.
func (s *session) initialize(ctx context.Context) error {
	stop := context.AfterFunc(ctx, s.interrupt)
	defer stop()
	if _, err := s.send(contract.MethodInitialize, contract.InitializeRequest()); err != nil {
		return err
	}
	answer, _, err := s.Message()
	if err != nil {
		return err
	}
	if fault := s.judge(answer); fault != nil {
		return fault
	}
	if refusal := answer.Error.Get("data"); !refusal.IsZero() {
		return &contract.Fault{Code: refusal.Get("code").Text(), Message: "the provider refused to initialize: " + refusal.Get("message").Text()}
	}
	if known := s.rules.Known; known != nil && known != s.rules.Manifest() {
		difference := ManifestDifference(known.Document, s.rules.Manifest().Document)
		return violation("the provider's manifest is not the one it was registered with: " + difference)
	}
	s.promised = answer.Result.Get("extensions").Get(contract.ExtensionWarm).Bool()
	if !stop() {
		return ctx.Err()
	}
	return nil
}

// send makes a request and returns its id.
func (s *session) send(method string, params jsonvalue.Value) (id string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The ids of the first call are the reference's, which a provider may have come to expect.
	if id = method; s.calls > 1 {
		id += "-" + strconv.Itoa(s.calls)
	}
	if method == contract.MethodInvoke {
		s.running = params.Get("invocation_id").Text()
	}
	return id, s.write(contract.Message{ID: id, Method: method, Params: params})
}

func (s *session) write(m contract.Message) error {
	frame, fault := contract.AppendFrame(s.frame[:0], m)
	if fault == nil {
		_, fault = s.rules.FromRunner(m, "")
	}
	if fault != nil {
		return fmt.Errorf("the request cannot be sent: %s", fault.Text())
	}
	if cap(frame) <= 64<<10 {
		s.frame = frame
	}
	if _, err := s.Write(frame); err != nil {
		return errUnsent
	}
	return nil
}

func (s *session) judge(m contract.Message) *contract.Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	fault := s.rules.FromProvider(m, "")
	if fault == nil && m.Method == "" {
		s.running = ""
	}
	return fault
}

// interrupt asks the provider to stop and then makes it. The cancel is sent
// whatever the manifest says, since the process is about to go either way.
func (s *session) interrupt() {
	kill := time.AfterFunc(s.waits.windUp, func() { s.Stop(0) })
	s.mu.Lock()
	defer s.mu.Unlock()
	request := contract.CancelRequest(s.running, "Runner cancellation")
	if s.running == "" || s.write(contract.Message{ID: "interrupt", Method: contract.MethodCancel, Params: request}) != nil {
		kill.Reset(0)
	}
}

func violation(message string) *contract.Fault {
	return &contract.Fault{Code: contract.CodeViolation, Message: message}
}
