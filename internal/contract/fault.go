// Package contract holds the rules of Provider Contract 0.1, which says how a
// runner calls one operation of a provider.
//
// There are four layers: [Validate] judges one object, a [Tracker] follows
// invocations from acceptance to outcome, a [Session] follows the JSON-RPC
// messages that carry them, and [Reader] and [AppendFrame] turn messages into
// bytes. Both ends of the wire use the same rules, and nothing here starts a
// process or reads a clock.
package contract

import (
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
)

// Version is the only version of the contract.
const Version = "0.1"

// The reserved error codes. Any other code is a dotted name.
const (
	CodeContractVersion       = "CONTRACT_VERSION_UNSUPPORTED"
	CodeCapabilityUnavailable = "CAPABILITY_UNAVAILABLE"
	CodeCapabilityVersion     = "CAPABILITY_VERSION_UNSUPPORTED"
	CodeInvalidInvocation     = "INVALID_INVOCATION"
	CodeInvalidInput          = "INVALID_INPUT"
	CodeInvalidConfig         = "INVALID_CONFIG"
	CodeInvalidOutput         = "INVALID_PROVIDER_OUTPUT"
	CodeViolation             = "PROTOCOL_VIOLATION"
)

type value = jsonvalue.Value

// Fault is a breach of the contract, or the reason to refuse a request.
type Fault struct {
	Code    string
	Path    string // JSON Pointer into the object at fault
	Message string

	// Late marks an event or a response for something that has already ended.
	Late bool
}

// Text is the message with its place.
func (f *Fault) Text() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}

func (f *Fault) Error() string { return f.Code + ": " + f.Text() }

func faultf(code, path, format string, args ...any) *Fault {
	return &Fault{Code: code, Path: path, Message: fmt.Sprintf(format, args...)}
}

func violationf(format string, args ...any) *Fault {
	return faultf(CodeViolation, "", format, args...)
}

// in puts the fault, if there is one, under a key or an index.
func (f *Fault) in(key string) *Fault {
	if f != nil {
		f.Path = jsonvalue.Pointer(key) + f.Path
	}
	return f
}

// or gives the fault, if there is one, a code unless it has its own.
func (f *Fault) or(code string) *Fault {
	if f != nil && f.Code == "" {
		f.Code = code
	}
	return f
}

func (f *Fault) late(late bool) *Fault {
	f.Late = late
	return f
}
