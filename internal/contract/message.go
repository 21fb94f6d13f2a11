package contract

import (
	"github.com/openverify/openverify/internal/jsonschema"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// The methods. The runner sends the first three as requests, and the provider
// sends the last as a notification.
const (
	MethodInitialize = "initialize"
	MethodInvoke     = "invoke"
	MethodCancel     = "cancel"
	MethodEvent      = "event"
)

// The JSON-RPC error codes.
const (
	RPCRefused        = -32000
	RPCInvalidRequest = -32600
	RPCUnknownMethod  = -32601
	RPCInvalidParams  = -32602
	RPCParseError     = -32700
)

// ExtensionWarm is our extension of the InitializeResult. With the value true
// a provider promises to serve calls until its stdin ends, and to send nothing
// about an invocation after its Outcome. That saves a runner from asking.
const ExtensionWarm = "io.github.openverify.warm"

// Message is a JSON-RPC 2.0 request, notification or response.
type Message struct {
	ID     string // "" in a notification, and for the null id of an error
	Method string // "" in a response
	Params value
	Result value
	Error  value
}

// ParseMessage checks the envelope of a message and takes it apart.
func ParseMessage(v value) (Message, *Fault) {
	id := v.Get("id")
	m := Message{ID: id.Text(), Method: v.Get("method").Text(), Params: v.Get("params"), Result: v.Get("result"), Error: v.Get("error")}
	var exact bool
	switch {
	case v.Get("jsonrpc").Text() != "2.0":
		return Message{}, violationf(`expected a message with "jsonrpc": "2.0", found %s`, jsonschema.Brief(v))
	case m.ID == "" && !id.IsZero() && (id.Kind() != jsonvalue.KindNull || m.Error.IsZero()):
		return Message{}, violationf("a message id must be a string that is not empty, found %s", jsonschema.Brief(id))
	case m.Method == "":
		exact = v.Len() == 3 && !id.IsZero() && m.Result.IsZero() != m.Error.IsZero()
	case id.IsZero():
		exact = v.Len() == 3 && !m.Params.IsZero()
	default:
		exact = v.Len() == 4 && !m.Params.IsZero()
	}
	if !exact {
		return Message{}, violationf("besides jsonrpc, a request has exactly id, method and params, a notification method and params, and a response id and one of result and error")
	}
	return m, nil
}

// Refusal returns the error response that refuses a request for a fault.
func Refusal(id string, fault *Fault) Message {
	if fault.Code == CodeInvalidInvocation {
		return Failure(id, RPCInvalidParams, fault)
	}
	return Failure(id, RPCRefused, fault)
}

// Failure returns an error response with a JSON-RPC code of the caller's choice.
func Failure(id string, rpcCode int64, fault *Fault) Message {
	return Message{ID: id, Error: jsonvalue.Object(
		jsonvalue.Pair("code", jsonvalue.Int(rpcCode)),
		jsonvalue.Pair("data", ProviderError(fault.Code, fault.Text())),
		jsonvalue.Pair("message", jsonvalue.String(fault.Text())))}
}

// ProviderError returns that object.
func ProviderError(code, message string) value {
	return jsonvalue.Object(jsonvalue.Pair("code", jsonvalue.String(code)), jsonvalue.Pair("message", jsonvalue.String(message)))
}

// InitializeRequest returns the versions that our runner offers.
func InitializeRequest() value {
	return jsonvalue.Object(
		jsonvalue.Pair("supported_contract_versions", jsonvalue.Strings(Version)),
		jsonvalue.Pair("supported_vcp_versions", jsonvalue.Strings(protocol.Marker)))
}

// Invocation returns a call to the capability as our runner makes it: under
// VCP, with no deadline, budget or context.
func (c *Capability) Invocation(id string, input, config value) value {
	return jsonvalue.Object(
		jsonvalue.Pair("capability_id", jsonvalue.String(c.ID)),
		jsonvalue.Pair("capability_version", jsonvalue.String(c.Version)),
		jsonvalue.Pair("config", config),
		jsonvalue.Pair("contract_version", jsonvalue.String(Version)),
		jsonvalue.Pair("input", input),
		jsonvalue.Pair("invocation_id", jsonvalue.String(id)),
		jsonvalue.Pair("vcp_version", jsonvalue.String(protocol.Marker)))
}

// CancelRequest returns that object.
func CancelRequest(invocationID, reason string) value {
	return jsonvalue.Object(
		jsonvalue.Pair("invocation_id", jsonvalue.String(invocationID)),
		jsonvalue.Pair("reason", jsonvalue.String(reason)))
}

func (m Message) appendJSON(dst []byte) []byte {
	dst = append(dst, `{"jsonrpc":"2.0"`...)
	if m.ID != "" {
		dst = jsonvalue.String(m.ID).AppendJSON(append(dst, `,"id":`...))
	} else if m.Method == "" {
		dst = append(dst, `,"id":null`...)
	}
	switch {
	case m.Method != "":
		dst = jsonvalue.String(m.Method).AppendJSON(append(dst, `,"method":`...))
		dst = m.Params.AppendJSON(append(dst, `,"params":`...))
	case m.Error.IsZero():
		dst = m.Result.AppendJSON(append(dst, `,"result":`...))
	default:
		dst = m.Error.AppendJSON(append(dst, `,"error":`...))
	}
	return append(dst, '}')
}
