package providercheck

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/stdio"
	"github.com/openverify/openverify/jsonvalue"
)

var (
	errEnded  = errors.New("the provider ended")
	errSilent = errors.New("the provider was silent")
)

// A probe is one process under test. Unlike a runner it will send what the
// rules forbid, and it lets the rules judge what comes back.
type probe struct {
	*stdio.Process
	rules   contract.Session
	timeout time.Duration
	release func() bool
	sent    int
}

func startProbe(ctx context.Context, spec stdio.Spec, timeout time.Duration, known *contract.Manifest) (*probe, error) {
	process, err := stdio.Start(spec)
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(ctx, func() { process.Stop(0) })
	return &probe{Process: process, rules: contract.Session{Known: known}, timeout: timeout, release: release}, nil
}

func (p *probe) close() {
	p.release()
	p.Stop(0)
}

// step runs one exchange, and kills the provider if that takes too long.
func (p *probe) step(exchange func() error) error {
	timer := time.AfterFunc(p.timeout, func() { p.Stop(0) })
	err := exchange()
	switch inTime := timer.Stop(); {
	case err == nil:
	case !inTime:
		return fmt.Errorf("%w for %v", errSilent, p.timeout)
	case p.Flooded() != nil:
		return p.Flooded()
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%w without answering (%s)", errEnded, p.Stop(stdio.ExitGrace))
	}
	return err
}

// request returns a message with a new id.
func (p *probe) request(method string, params jsonvalue.Value) contract.Message {
	p.sent++
	return contract.Message{ID: "check-" + strconv.Itoa(p.sent), Method: method, Params: params}
}

// ask makes a request and returns its response, if the rules allow that response.
func (p *probe) ask(method string, params jsonvalue.Value) (contract.Message, error) {
	return p.exchange(p.request(method, params))
}

// exchange sends requests together, waits for all their responses, and returns the first one's.
func (p *probe) exchange(requests ...contract.Message) (first contract.Message, _ error) {
	var frames []byte
	for _, m := range requests {
		var fault *contract.Fault
		if frames, fault = contract.AppendFrame(frames, m); fault == nil {
			_, fault = p.rules.FromRunner(m, now())
		}
		if fault != nil {
			return first, skip("the request cannot be sent: " + fault.Text())
		}
	}
	err := p.step(func() error {
		_, _ = p.Write(frames) // a provider that has gone shows when we read
		for open := len(requests); open > 0; {
			m, _, err := p.Message()
			if err != nil {
				return err
			}
			if fault := p.rules.FromProvider(m, now()); fault != nil {
				return fault
			}
			if m.Method == "" {
				open--
			}
			if m.ID == requests[0].ID {
				first = m
			}
		}
		return nil
	})
	return first, err
}

// provoke sends what no runner may, and returns the next message unjudged.
func (p *probe) provoke(data []byte) (reply contract.Message, _ error) {
	err := p.step(func() (err error) {
		_, _ = p.Write(data) // a provider that has gone shows when we read
		reply, _, err = p.Message()
		return err
	})
	return reply, err
}

func (p *probe) frame(method string, params jsonvalue.Value) []byte {
	frame, _ := contract.AppendFrame(nil, p.request(method, params))
	return frame
}

func (p *probe) initialize() error {
	reply, err := p.ask(contract.MethodInitialize, contract.InitializeRequest())
	if err == nil && !reply.Error.IsZero() {
		return fmt.Errorf("initialize was refused: %s", describe(reply))
	}
	return err
}

// describe quotes a message for a report.
func describe(m contract.Message) string {
	switch {
	case m.Method != "":
		return fmt.Sprintf("a message with the method %.60q", m.Method)
	case m.Error.IsZero():
		return fmt.Sprintf("the result %.200s", m.Result)
	}
	return fmt.Sprintf("the error %.300s", m.Error)
}

func now() string { return time.Now().UTC().Format(time.RFC3339Nano) }
