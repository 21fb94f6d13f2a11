package protocol

import "github.com/openverify/openverify/jsonvalue"

// The states of a node.
const (
	StateSuccess     = "SUCCESS"
	StateError       = "ERROR"
	StateNonexecuted = "NONEXECUTED"
	StateCancelled   = "CANCELLED"
)

// The statuses of an input.
const (
	Available           = "AVAILABLE"
	Absent              = "ABSENT"
	ProducerNotExecuted = "PRODUCER_NOT_EXECUTED"
	ProducerError       = "PRODUCER_ERROR"
	OutputMissing       = "OUTPUT_MISSING" // also the reason of a node whose outputs are not the declared ones
	Invalid             = "INVALID"
)

// The reasons for which a node does not start, strongest first.
const (
	AdmissionSkip    = "ADMISSION_SKIP"
	AdmissionDefer   = "ADMISSION_DEFER"
	Cancellation     = "CANCELLATION"
	ControlStop      = "CONTROL_STOP"
	ControlDefer     = "CONTROL_DEFER"
	RetryRequested   = "RETRY_REQUESTED"
	RouteExcluded    = "ROUTE_EXCLUDED"
	GuardFalse       = "GUARD_FALSE"
	InputUnavailable = "INPUT_UNAVAILABLE"
)

// The phases in which a cancellation can reach a node.
const (
	BeforeStart  = "BEFORE_START"
	WhileRunning = "RUNNING"
)

// InvalidProviderOutput is the reason of a node whose provider broke its own contract.
const InvalidProviderOutput = "INVALID_PROVIDER_OUTPUT"

var null = jsonvalue.Null()

// Outcome is what a node ends with. Result and Decision are in normal form.
type Outcome struct {
	State       string
	Reason      string
	Information value
	Result      value
	Decision    value

	// Cause says why the node is in error. It is often more exact than the
	// Result, whose wording the wire fixes.
	Cause string
}

// NotStarted returns the outcome of a node that did not run.
func NotStarted(reason string) Outcome {
	disposition := "SKIPPED"
	switch reason {
	case AdmissionDefer, ControlDefer:
		disposition = "DEFERRED"
	case Cancellation:
		disposition = "CANCELLED"
	}
	output := jsonvalue.Object(jsonvalue.Pair("reason", jsonvalue.String(reason)))
	return Outcome{State: StateNonexecuted, Reason: reason, Information: jsonvalue.Object(), Result: bareResult(disposition, value{}, output)}
}

// Interrupted returns the outcome of a node that was cancelled as it ran.
func Interrupted() Outcome {
	outcome := NotStarted(Cancellation)
	outcome.State = StateCancelled
	return outcome
}

// Failed returns the outcome of a node that ended in an error.
func Failed(code, message string) Outcome {
	return refused(&Fault{Code: code, Message: message, wireText: message})
}

func refused(f *Fault) Outcome {
	path, cause := f.wirePath, f.Message
	if path == "" {
		path = "/"
	}
	if f.Path != "" {
		cause = f.Path + ": " + cause
	}
	output := jsonvalue.Object(
		jsonvalue.Pair("code", jsonvalue.String(f.Code)),
		jsonvalue.Pair("message", jsonvalue.String(f.Code+" at "+path+": "+f.wireText)))
	return Outcome{
		State: StateError, Reason: f.Code, Cause: cause, Information: jsonvalue.Object(),
		Result: bareResult("EXECUTED", jsonvalue.String("ERROR"), output),
	}
}

func bareResult(disposition string, executionOutcome, output value) value {
	return jsonvalue.Object(
		jsonvalue.Pair("disposition", jsonvalue.String(disposition)),
		jsonvalue.Pair("evidence", jsonvalue.Array()),
		jsonvalue.Pair("execution_outcome", executionOutcome),
		jsonvalue.Pair("output", output),
		jsonvalue.Pair("protocol", jsonvalue.String(Marker)),
		jsonvalue.Pair("usage", jsonvalue.Object()))
}

// Category names the state of a valid Result in one word: SKIP, DEFERRED,
// CANCELLED, ERROR, NOT_APPLICABLE, UNKNOWN or KNOWN.
func Category(result value) string {
	if word := result.Get("determination").Text(); word != "" {
		return word
	}
	for _, axis := range []string{"applicability", "execution_outcome", "disposition"} {
		if word := result.Get(axis).Text(); word != "" && word != "SKIPPED" {
			return word
		}
	}
	return "SKIP"
}
