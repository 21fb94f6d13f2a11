package providercheck

import (
	"errors"
	"fmt"
	"time"

	"github.com/openverify/openverify/internal/contract"
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/jsonvalue"
)

// The checks of what a provider must refuse. Where one only returns the error
// of ask, the session's rules know which refusal is due.

func (c *checker) refusesAReusedID(p *probe) error {
	_, err := c.afterACall(p, contract.MethodInvoke, c.target.invocation("first"), skip)
	return err
}

func (c *checker) refusesAMisfit(p *probe, field string, schema *jsonschema.Schema) error {
	misfit, ok := misfitOf(schema)
	if !ok {
		return skip("no " + field + " was found that its schema refuses")
	}
	_, err := p.ask(contract.MethodInvoke, c.target.invocation("first").With(field, misfit))
	return err
}

func (c *checker) refusesAnUnknownCancel(p *probe) error {
	_, err := p.ask(contract.MethodCancel, contract.CancelRequest("unknown", "Conformance check"))
	return err
}

func (c *checker) refusesABudget(p *probe) error {
	// The reference's helper neither answers this nor exits until its stdin ends.
	defer time.AfterFunc(time.Second, p.CloseInput).Stop()
	budget := jsonvalue.MustParse(`{"providercheck_unknown":{"unit":"unknown","kind":"EXACT","value":1}}`)
	reply, err := p.ask(contract.MethodInvoke, c.target.invocation("first").With("resource_budget", budget))
	if err != nil {
		return err
	}
	return refusedWith(reply, contract.CodeInvalidInvocation)
}

func (c *checker) refusesAnotherVersion(p *probe) error {
	request := contract.InitializeRequest().With("supported_contract_versions", jsonvalue.Strings("999"))
	return p.mustRefuse(p.frame(contract.MethodInitialize, request), contract.CodeContractVersion)
}

func (c *checker) refusesEarlyWork(p *probe) error {
	capability := contract.Capability{ID: "com.example.providercheck.absent", Version: "1"}
	invocation := capability.Invocation("first", jsonvalue.Object(), jsonvalue.Object())
	return p.mustRefuse(p.frame(contract.MethodInvoke, invocation), contract.CodeViolation)
}

func (c *checker) refusesASecondInitialize(p *probe) error {
	return p.mustRefuse(p.frame(contract.MethodInitialize, contract.InitializeRequest()), contract.CodeViolation)
}

func (c *checker) refusesAnUnknownMethod(p *probe) error {
	return p.mustFail(p.frame("providercheck", jsonvalue.Object()), contract.RPCUnknownMethod)
}

func (c *checker) refusesBadJSON(p *probe) error {
	return p.mustFail([]byte("Content-Length: 1\r\n\r\n{"), contract.RPCParseError)
}

// closesOnABadFrame gives a request that is otherwise sound a second header.
func (c *checker) closesOnABadFrame(p *probe) error {
	request := p.frame(contract.MethodCancel, contract.CancelRequest("unknown", "Conformance check"))
	reply, err := p.provoke(append([]byte("Content-Type: application/json\r\n"), request...))
	switch {
	case errors.Is(err, errEnded):
		return nil
	case err != nil:
		return err
	case reply.ID != "" || reply.Error.IsZero():
		return fmt.Errorf("a frame with two headers was read, and gave %s", describe(reply))
	case !p.Exits(p.timeout):
		return errors.New("the provider reported the bad frame but kept running")
	}
	return nil
}

// mustRefuse sends what ends a session. Closing without a word is safe, but tells the runner nothing.
func (p *probe) mustRefuse(data []byte, code string) error {
	reply, err := p.provoke(data)
	if err != nil {
		return tolerateClosing(err)
	}
	return refusedWith(reply, code)
}

// mustFail is mustRefuse for the errors of JSON-RPC itself.
func (p *probe) mustFail(data []byte, rpcCode int64) error {
	reply, err := p.provoke(data)
	if got, _ := reply.Error.Get("code").Int(); err == nil && got != rpcCode {
		return fmt.Errorf("expected the error %d, found %s", rpcCode, describe(reply))
	}
	return tolerateClosing(err)
}

func tolerateClosing(err error) error {
	if errors.Is(err, errEnded) {
		return warn(err.Error())
	}
	return err
}

func refusedWith(reply contract.Message, code string) error {
	if reply.Error.At("/data/code").Text() != code {
		return fmt.Errorf("expected a refusal with %s, found %s", code, describe(reply))
	}
	return nil
}
