// Package protocol holds the rules of VCP, the wire protocol: the shape and the
// normal form of each object, the static checks on a definition, the acceptance
// of a node's outputs, and the lineage of a run record.
//
// It works on JSON values. Package vcp puts Go types on top of it, and the
// engine runs the [Definition] that validation leaves behind, so that nothing
// is analysed twice. Checks run in the reference implementation's order and
// stop at the first fault, so a document with several gets the same code.
package protocol

import (
	"fmt"
	"strconv"

	"github.com/openverify/openverify/jsonvalue"
)

// Marker is the value of the "protocol" field.
const Marker = "draft"

// Limits on what is validated or written.
const (
	MaxDocumentBytes = 1 << 30
	MaxNodes         = 100_000
	MaxValueDepth    = 255 // of an open value, a scalar counting as a level
)

// The codes of faults. Package vcp documents them.
const (
	codeJSON              = "PROTOCOL_JSON"
	codeVersion           = "PROTOCOL_VERSION"
	codeStructure         = "PROTOCOL_STRUCTURE"
	codeLimit             = "LIMIT_EXCEEDED"
	codeExtension         = "EXTENSION_UNSUPPORTED"
	codeEvidenceEmpty     = "EVIDENCE_EMPTY"
	codeMeasurement       = "RESOURCE_MEASUREMENT"
	codeProfileDomain     = "PROFILE_DOMAIN"
	codeResultState       = "RESULT_STATE"
	codeAdmissionPolicy   = "ADMISSION_POLICY"
	codePolicyOutput      = "POLICY_OUTPUT"
	codeSchemaUnsupported = "SCHEMA_UNSUPPORTED"
	codeGraphDuplicate    = "GRAPH_DUPLICATE"
	codeGraphUnsupported  = "GRAPH_UNSUPPORTED"
	codeGraphReference    = "GRAPH_REFERENCE"
	codeBinding           = "DATAFLOW_BINDING"
	codeDataflowSchema    = "DATAFLOW_SCHEMA"
	codeDataflowConfig    = "DATAFLOW_CONFIG"
	codeDataflowValue     = "DATAFLOW_VALUE"
	codeAggregateConfig   = "AGGREGATE_CONFIG"
	codeSemanticBinding   = "SEMANTIC_BINDING"
	codeLineage           = "PROVENANCE_LINEAGE"
	codeRunInput          = "RUN_INPUT"
)

// Fault is the first thing found wrong with a document.
type Fault struct {
	Code    string
	Path    string // JSON Pointer
	Message string

	// When a fault refuses a node's output it is quoted in the record, and other
	// validators compare that quote letter for letter. These are its parts.
	wireText string
	wirePath string
}

func (f *Fault) Error() string {
	if f.Path == "" {
		return f.Code + ": " + f.Message
	}
	return fmt.Sprintf("%s at %s: %s", f.Code, f.Path, f.Message)
}

// SyntaxFault returns the fault for a text that is not strict JSON.
func SyntaxFault(err *jsonvalue.SyntaxError) *Fault {
	if err.TooDeep {
		return &Fault{Code: codeStructure, Path: err.Pointer, Message: err.Message}
	}
	return &Fault{Code: codeJSON, Path: err.Pointer, Message: err.Message}
}

func faultf(code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: fmt.Sprintf(format, args...)}
}

// in puts the fault, if there is one, under the given keys and indexes. Paths
// are built on the way out, so a valid document pays nothing for them.
func (f *Fault) in(keys ...any) *Fault {
	if f == nil {
		return nil
	}
	tokens := make([]string, len(keys))
	for i, key := range keys {
		if index, ok := key.(int); ok {
			tokens[i] = strconv.Itoa(index)
		} else {
			tokens[i] = key.(string)
		}
	}
	prefix := jsonvalue.Pointer(tokens...)
	f.Path = prefix + f.Path
	if f.Code == codeStructure {
		f.wirePath = prefix + f.wirePath
	}
	return f
}

func (f *Fault) quoted(text string) *Fault {
	f.wireText = text
	return f
}
