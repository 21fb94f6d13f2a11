package contract

import (
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
)

// The states of an Outcome.
const (
	Completed        = "COMPLETED"
	Errored          = "ERROR"
	Cancelled        = "CANCELLED"
	DeadlineExceeded = "DEADLINE_EXCEEDED"
)

// The kinds of event that hold VCP objects.
const (
	EventEvidence = "evidence"
	EventArtifact = "artifact"
	EventUsage    = "resource_usage"
)

// Validate judges one object by itself. The type is the name of a file in
// schemas/provider, such as "provider-manifest"; any other panics.
func Validate(objectType string, v value) (fault *Fault) {
	switch objectType {
	case "initialize-request":
		return initializeRequest(v).or(CodeViolation)
	case "cancel-request":
		return cancelRequest(v).or(CodeViolation)
	case "invocation":
		return invocation(v).or(CodeInvalidInvocation)
	case "provider-manifest":
		_, fault = ParseManifest(v)
	case "capability":
		_, fault = parseCapability(v)
	case "initialize-result":
		_, fault = parseInitializeResult(v, nil)
	case "provider-event":
		fault = event(v)
	case "outcome":
		fault = outcome(v)
	case "provider-error":
		fault = providerError(v)
	default:
		panic("contract: no object type " + objectType)
	}
	return fault.or(CodeInvalidOutput)
}

// contractVersion refuses an object of another version, whose structure cannot be judged.
func contractVersion(v value) *Fault {
	if stated := v.Get("contract_version"); !stated.IsZero() && stated.Text() != Version {
		return faultf(CodeContractVersion, "/contract_version", "the contract version is %s, and only %q is supported", jsonschema.Brief(stated), Version)
	}
	return nil
}

func initializeRequest(v value) *Fault {
	return object(v, "an InitializeRequest", []field{
		{"supported_contract_versions", required, someVersions},
		{"supported_vcp_versions", required, versions},
		{"extensions", optional, extensions},
	})
}

func cancelRequest(v value) *Fault {
	return object(v, "a CancelRequest", []field{
		{"invocation_id", required, text},
		{"reason", optional, text},
		{"extensions", optional, extensions},
	})
}

func invocation(v value) *Fault {
	if fault := contractVersion(v); fault != nil {
		return fault
	}
	fault := object(v, "an Invocation", []field{
		{"invocation_id", required, text},
		{"contract_version", required, anything},
		{"capability_id", required, name},
		{"capability_version", required, text},
		{"input", required, anything},
		{"config", required, anything},
		{"context", optional, anything},
		{"vcp_version", optional, func(v value) *Fault { return need(v.Text() == protocol.Marker, `"draft"`, v) }},
		{"deadline", optional, timestamp},
		{"resource_budget", optional, budget},
		{"extensions", optional, extensions},
	})
	if fault == nil && v.Has("resource_budget") && !v.Has("vcp_version") {
		return faultf("", "/resource_budget", "a budget needs a vcp_version")
	}
	return fault
}

func budget(v value) *Fault {
	for dimension, limit := range v.Members() {
		if kind := limit.Get("kind"); kind.Text() != "EXACT" {
			return expected(`"EXACT"`, kind).in("kind").in(dimension)
		}
	}
	return vector(v)
}

func event(v value) *Fault {
	fault := object(v, "a ProviderEvent", []field{
		{"invocation_id", required, text},
		{"sequence", required, sequence},
		{"kind", required, text},
		{"payload", required, anything},
		{"timestamp", optional, timestamp},
		{"extensions", optional, extensions},
	})
	if fault != nil {
		return fault
	}
	switch kind, payload := v.Get("kind"), v.Get("payload"); kind.Text() {
	case "progress", "diagnostic":
	case "extension":
		fault = object(payload, "an extension payload", []field{{"namespace", required, name}, {"data", required, anything}})
	case EventEvidence:
		fault = embedded("evidence", payload)
	case EventArtifact:
		fault = embedded("artifact-ref", payload)
	case EventUsage:
		fault = vector(payload)
	default:
		return expected("progress, diagnostic, extension, evidence, artifact or resource_usage", kind).in("kind")
	}
	return fault.in("payload")
}

func sequence(v value) *Fault {
	n, ok := v.Int()
	return need(ok && n >= 1 && n < 1<<53, "an integer from 1 to 9007199254740991", v)
}

func outcome(v value) *Fault {
	fault := object(v, "an Outcome", []field{
		{"invocation_id", required, text},
		{"state", required, state},
		{"output", optional, anything},
		{"error", optional, providerError},
		{"resource_usage", optional, vector},
		{"extensions", optional, extensions},
	})
	switch state := v.Get("state").Text(); {
	case fault != nil:
		return fault
	case v.Has("output") != (state == Completed):
		return faultf("", "", `an Outcome has "output" exactly when it is COMPLETED, and this one is %s`, state)
	case v.Has("error") != (state == Errored):
		return faultf("", "", `an Outcome has "error" exactly when it is ERROR, and this one is %s`, state)
	}
	return nil
}

func state(v value) *Fault {
	switch v.Text() {
	case Completed, Errored, Cancelled, DeadlineExceeded:
		return nil
	}
	return expected("COMPLETED, ERROR, CANCELLED or DEADLINE_EXCEEDED", v)
}

func providerError(v value) *Fault {
	return object(v, "a ProviderError", []field{
		{"code", required, func(v value) *Fault {
			return need(IsCode(v.Text()), `a reserved code or a dotted name, such as "com.example.tool_failed"`, v)
		}},
		{"message", required, text},
		{"details", optional, anything},
	})
}

// IsCode reports whether a ProviderError may have the code.
func IsCode(code string) bool {
	switch code {
	case CodeContractVersion, CodeCapabilityUnavailable, CodeCapabilityVersion, CodeInvalidInvocation,
		CodeInvalidInput, CodeInvalidConfig, CodeInvalidOutput, CodeViolation:
		return true
	}
	return protocol.IsName(code)
}
