package protocol

import (
	"strconv"
	"strings"

	"github.com/openverify/openverify/internal/dag"
	"github.com/openverify/openverify/internal/jsonschema"
)

// The kinds of node.
const (
	Derive    = "DERIVE"
	Evaluate  = "EVALUATE"
	Control   = "CONTROL"
	Aggregate = "AGGREGATE"
)

// The kinds of source.
const (
	FromConstant  = "CONSTANT"
	FromRunInput  = "RUN_INPUT"
	FromReference = "EXTERNAL_REFERENCE"
	FromUpstream  = "UPSTREAM_OUTPUT"
)

// The roles of an output.
const (
	RoleInformation = "INFORMATION"
	RoleResult      = "RESULT"
	RoleDecision    = "DECISION"
)

// PolicyRoles are the policies of a definition, in the order they are asked.
var PolicyRoles = [3]string{"ACTIVATION", "SELECTION", "ADMISSION"}

// Definition is a valid definition with its names resolved and its schemas
// compiled. It does not change once loaded.
type Definition struct {
	*Graph
	Value     value // in normal form
	Judgment  *jsonschema.Schema
	RunInputs []Input
	Policies  [len(PolicyRoles)]Policy
}

// Graph is a valid graph. Nodes are known by their index in the definition.
type Graph struct {
	Nodes      []Node
	Successors dag.Graph
	Order      []int // the sequential order

	ranked  *dag.Ranked
	byID    map[string]int
	edges   map[dag.Pair]bool
	distant map[dag.Pair]bool // ancestors that are read from beyond one edge
	outputs map[outputName]*Output
	guards  []*Guard // in edge order
}

type outputName struct {
	node int
	name string
}

// Call is what nodes and custom policies have in common.
type Call struct {
	Value        value // the node or the policy, in normal form
	CapabilityID string
	Version      string
	Inputs       []Input
	Config       value
}

// Policy is custom when it has a CapabilityID, and built in otherwise.
type Policy struct {
	Call
	BuiltIn     string
	Probability float64
}

// Node is one step of a graph.
type Node struct {
	Call
	ID           string
	Kind         string
	Outputs      []Output
	Predecessors []int // in edge order
	Guards       []*Guard
}

// Judges reports whether the node gives a Result of its own.
func (n *Node) Judges() bool { return n.Kind == Evaluate || n.Kind == Aggregate }

// Input is a port with its binding.
type Input struct {
	Name     string
	Schema   *jsonschema.Schema
	Required bool
	Default  value // absent if there is none
	Fallback value // what stands in for an unavailable value; absent unless the handler is DEFAULT
	Source   Source
}

// Output is a port that a node must fill.
type Output struct {
	Name   string
	Role   string
	Schema *jsonschema.Schema
}

// Source says where a value comes from. Its Kind is "" for an unbound port.
type Source struct {
	Value    value // as on the wire
	Kind     string
	Fixed    value   // of a constant or a reference
	RunInput string  // its name
	Node     int     // of an upstream output
	Output   *Output // nil for the other kinds
}

// Guard is a condition on an edge.
type Guard struct {
	Source  Source
	Pointer string
	Equals  value

	edge, to int
}

// Find returns the index of the node with an id.
func (g *Graph) Find(id string) (index int, ok bool) {
	index, ok = g.byID[id]
	return index, ok
}

// Reads yields the nodes whose outputs n reads, by a binding or a guard, with
// those outputs. One that is read twice comes twice.
func (n *Node) Reads(yield func(node int, output *Output) bool) {
	for i := range n.Inputs {
		if s := &n.Inputs[i].Source; s.Output != nil && !yield(s.Node, s.Output) {
			return
		}
	}
	for _, guard := range n.Guards {
		if s := &guard.Source; s.Output != nil && !yield(s.Node, s.Output) {
			return
		}
	}
}

// Exclusions returns the nodes that a control node cuts off by routing to one
// of its successors: all that only its other successors lead to.
func (g *Graph) Exclusions(control int, destination string) []int {
	return g.ranked.OnlyBeyond(control, g.byID[destination])
}

// ID returns the definition's id.
func (d *Definition) ID() string { return d.Value.Get("id").Text() }

// Calls yields each custom policy and each node, with its JSON Pointer.
func (d *Definition) Calls(yield func(pointer string, call *Call) bool) {
	for i, role := range PolicyRoles {
		if p := &d.Policies[i]; p.CapabilityID != "" && !yield("/execution_policy/"+strings.ToLower(role), &p.Call) {
			return
		}
	}
	for i := range d.Nodes {
		if !yield("/graph/nodes/"+strconv.Itoa(i), &d.Nodes[i].Call) {
			return
		}
	}
}
