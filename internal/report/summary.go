package report

import (
	"cmp"
	"strings"

	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/finding"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// Summary returns a run in the reference's plain form: a line for each node,
// and under it a line for each piece of its evidence.
func Summary(t *engine.Trace) []byte {
	out := []byte("Run " + t.ID() + "\n")
	for n := range t.Nodes {
		word := func(field string) string { return n.Result.Get(field).Text() }
		state := cmp.Or(word("verdict"), word("determination"), word("execution_outcome"), word("disposition"), n.State)
		if n.Warned {
			state += " (warning)"
		}
		out = append(out, "  "+Inert(n.ID)+": "+state+"\n"...)
		for _, evidence := range n.Result.Get("evidence").Items() {
			if message := evidence.Get("message").Text(); message != "" {
				if strings.HasPrefix(n.CapabilityID, protocol.OwnPrefix) {
					message = finding.Sentence(evidence)
				}
				out = append(out, "    "+Inert(message)+"\n"...)
			} else {
				out = append(appendSpaced(append(out, "    "...), evidence), '\n')
			}
		}
	}
	return out
}

// Line returns a value as the reference prints it: one line of ASCII, with keys
// in their own order and a space after each comma and colon.
func Line(v jsonvalue.Value) []byte { return append(appendSpaced(nil, v), '\n') }

func appendSpaced(dst []byte, v jsonvalue.Value) []byte {
	separator := ""
	switch v.Kind() {
	case jsonvalue.KindArray:
		dst = append(dst, '[')
		for _, item := range v.Items() {
			dst, separator = appendSpaced(append(dst, separator...), item), ", "
		}
		return append(dst, ']')
	case jsonvalue.KindObject:
		dst = append(dst, '{')
		for key, member := range v.Members() {
			dst = jsonvalue.String(key).AppendJSON(append(dst, separator...))
			dst, separator = appendSpaced(append(dst, ": "...), member), ", "
		}
		return append(dst, '}')
	}
	return v.AppendJSON(dst)
}
