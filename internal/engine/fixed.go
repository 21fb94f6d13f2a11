package engine

import (
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/internal/structs"
	"github.com/openverify/openverify/jsonvalue"
)

// Most of a record is the same in every run of a plan. Those parts are encoded
// once, here, and record.go splices them.

type fixedParts struct {
	definition []byte
	subject    []byte
	byID       []int // the steps, sorted by id as the keys of a map are
}

type fixedNode struct {
	id           []byte
	operation    []byte
	executor     []byte // the two fields, each with its comma
	binding      []byte
	upstreamIDs  []byte
	upstreamByID []int
	ports        []fixedPort // in the order of step.ports
}

type fixedPort struct {
	key       []byte // with its colon
	available []byte // the resolution of an available input, up to its value
	value     []byte // nil unless the definition fixes it
}

func encodeString(s string) []byte { return jsonvalue.String(s).AppendJSON(nil) }

func (p *Plan) encodeFixedParts(definition []byte) {
	p.fixed = fixedParts{definition: definition, subject: p.def.Value.Get("subject").AppendJSON(nil)}
	for place := range p.steps {
		p.fixed.byID = append(p.fixed.byID, place)
		p.steps[place].fixed = p.encodeNode(&p.steps[place])
	}
	p.sortByID(p.fixed.byID)
}

func (p *Plan) sortByID(places []int) {
	slices.SortFunc(places, func(a, b int) int { return strings.Compare(p.steps[a].ID, p.steps[b].ID) })
}

func (p *Plan) encodeNode(s *step) fixedNode {
	binding, _ := structs.Encode(s.offer.Binding) // it holds only strings
	f := fixedNode{
		id:        encodeString(s.ID),
		operation: s.Value.Get("operation").AppendJSON(nil),
		binding:   binding.AppendJSON(nil),
		executor:  []byte(`"executor_ref":` + binding.Get("provider_id").String() + `,"executor_version":` + binding.Get("provider_version").String() + `,`),
	}
	var ids []string
	for _, index := range s.Predecessors {
		ids = append(ids, p.def.Nodes[index].ID)
		f.upstreamByID = append(f.upstreamByID, p.place[index])
	}
	f.upstreamIDs = jsonvalue.Strings(ids...).AppendJSON(nil)
	p.sortByID(f.upstreamByID)

	for _, port := range s.ports {
		valueless := resolution(port, protocol.Available, jsonvalue.Value{}).AppendJSON(nil)
		fp := fixedPort{key: append(encodeString(port.Name), ':'), available: append(valueless[:len(valueless)-1], `,"value":`...)}
		if !port.Source.Fixed.IsZero() {
			fp.value = port.Source.Fixed.AppendJSON(nil)
		}
		f.ports = append(f.ports, fp)
	}
	return f
}
