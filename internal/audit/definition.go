package audit

import (
	"bytes"
	"sync/atomic"

	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// loadedDefinition is what follows from a valid definition's text alone. It
// does not change.
type loadedDefinition struct {
	text        []byte // canonical, which unlike Value.Equal tells 1 from 1.0
	normal      jsonvalue.Value
	fingerprint string
}

// lastDefinition spares a quarter of the work on each further record of a batch,
// since they all hold one definition. It cannot change a report.
var lastDefinition atomic.Pointer[loadedDefinition]

func loadDefinition(written jsonvalue.Value) (*loadedDefinition, error) {
	last := lastDefinition.Load()
	text := written.AppendJSON(nil)
	if last != nil && bytes.Equal(last.text, text) {
		return last, nil
	}
	definition, err := vcp.Parse[vcp.Definition](text)
	if err != nil {
		return nil, err
	}
	normal, err := vcp.ToValue(definition)
	if err != nil {
		return nil, err
	}
	loaded := &loadedDefinition{text: text, normal: normal, fingerprint: "local-sha256:" + digest(normal)}
	lastDefinition.Store(loaded)
	return loaded, nil
}
