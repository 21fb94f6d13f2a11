package engine

import (
	"fmt"
	"strings"

	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/vcp"
)

// AppendRecord appends the run's RunRecord in canonical form: the bytes that
// vcp.Serialize would give, but written directly. It fails only if the record
// would be too large for a validator to read.
func (t *Trace) AppendRecord(dst []byte) ([]byte, error) {
	w := newWriter(t)
	defer w.release()
	if w.record(); w.full() {
		return dst, &vcp.Error{Code: vcp.CodeLimitExceeded, Message: fmt.Sprintf("the record would be larger than the limit of %d bytes", protocol.MaxDocumentBytes)}
	}
	return w.appendTo(dst), nil
}

func (w *writer) record() {
	t, fixed := w.Trace, &w.plan.fixed
	w.text(`{"admission":`).value(t.admission())
	w.optional(`,"cancellation":`, t.cancellation)
	w.text(`,"definition":`).bytes(fixed.definition)
	w.text(`,"definition_fingerprint":"`).text(t.plan.fingerprint)
	w.text(`","extensions":[`).extension()
	w.text(`],"final_results":`).resultsOf(fixed.byID)
	w.text(`,"finished_at":`).time(t.elapsed)
	w.text(`,"initial_context":`).value(t.request.Ambient)
	w.text(`,"nodes":[`)
	for place := range t.nodes {
		if !w.full() {
			w.comma().node(place)
		}
	}
	w.text(`],"opportunity_id":`).string(t.request.OpportunityID)
	w.text(`,"policy_evaluations":[`)
	for _, e := range t.evaluations {
		w.comma().bytes(e.encoded)
	}
	w.text(`],"protocol":"` + protocol.Marker + `","provider_bindings":{`)
	for _, place := range fixed.byID {
		if f := &t.plan.steps[place].fixed; t.nodes[place].called {
			w.comma().bytes(f.id).text(":").bytes(f.binding)
		}
	}
	w.text(`},"run_id":"`).text(t.id)
	w.text(`","run_inputs":`).value(t.request.Inputs)
	w.text(`,"started_at":`).time(0)
	w.text(`,"subject":`).bytes(fixed.subject).text("}")
}

func (w *writer) extension() {
	var causes []jsonvalue.Member
	for place := range w.nodes {
		// A refused output is described in fixed words. This keeps the exact cause.
		if n := &w.nodes[place]; n.Cause != "" && !strings.HasSuffix(n.Result.At("/output/message").Text(), n.Cause) {
			causes = append(causes, jsonvalue.Pair(w.plan.steps[place].ID, jsonvalue.String(n.Cause)))
		}
	}
	w.text(`{"data":{`)
	if causes != nil {
		w.text(`"causes":`).value(jsonvalue.Object(causes...)).text(",")
	}
	if w.discarded != nil {
		w.text(`"discarded":`).value(jsonvalue.Object(w.discarded...)).text(",")
	}
	w.text(`"plan_digest":"`).text(w.plan.digest)
	w.text(`","status":"`).text(string(w.status))
	w.text(`","subject_key":`).string(w.SubjectKey())
	if w.request.Supersedes != "" {
		w.text(`,"supersedes":`).string(w.request.Supersedes)
	}
	w.text(`},"namespace":"` + protocol.RunNamespace + `","required":false,"version":"` + protocol.RunVersion + `"}`)
}

func (w *writer) node(place int) {
	st, n := &w.plan.steps[place], &w.nodes[place]
	w.text("{")
	if !n.Decision.IsZero() {
		w.text(`"decision":`).value(n.Decision).text(",")
	}
	if n.called {
		w.bytes(st.fixed.executor)
	}
	w.text(`"finished_at":`).time(n.finished)
	w.text(`,"information":`).value(n.Information)
	w.inputs(st, &n.inputs)
	w.text(`,"kind":"`).text(st.Kind).text(`","node_id":`).bytes(st.fixed.id)
	if n.called {
		w.observation(place)
	}
	w.text(`,"operation":`).bytes(st.fixed.operation)
	if n.called {
		w.text(`,"provider_binding":`).bytes(st.fixed.binding)
	}
	if n.seen.OutputError != "" {
		w.text(`,"provider_output_error":`).failure(protocol.InvalidProviderOutput, n.seen.OutputError)
	}
	if n.Reason != "" {
		w.text(`,"reason":`).string(n.Reason)
	}
	if !n.Result.IsZero() {
		w.text(`,"result":`).result(place)
	}
	w.text(`,"started_at":`).time(n.started)
	w.text(`,"state":"`).text(n.State)
	w.text(`","upstream_node_ids":`).bytes(st.fixed.upstreamIDs)
	w.text(`,"upstream_results":`).resultsOf(st.fixed.upstreamByID)
	switch w.text(`,"usage":`); {
	case n.State == protocol.StateNonexecuted:
		w.text("{}")
	case n.seen.Usage.Len() == 0:
		w.text(`{"wall_time":{"kind":"EXACT","unit":"s","value":`).value(jsonvalue.Float((n.finished - n.started).Seconds())).text("}}")
	default:
		w.value(n.usage())
	}
	w.text("}")
}

func (w *writer) inputs(st *step, in *resolved) {
	var room [8]span
	written := room[:0] // where the value of each available input is

	w.text(`,"input_resolutions":{`)
	for i, port := range st.ports {
		f := &st.fixed.ports[i]
		w.comma().bytes(f.key)
		if status := in.status(i); status != protocol.Available {
			w.value(resolution(port, status, port.Fallback))
			written = append(written, span{})
			continue
		}
		start := len(w.bytes(f.available).buf)
		switch source := &port.Source; {
		case f.value != nil:
			w.bytes(f.value)
		case source.Output != nil && source.Output.Role == protocol.RoleResult:
			w.result(w.plan.place[source.Node])
		case !w.full():
			w.value(in.values.Get(port.Name))
		}
		written = append(written, span{start, len(w.buf)})
		w.text("}")
	}
	w.text(`},"input_values":{`)
	for i, port := range st.ports {
		if key := st.fixed.ports[i].key; written[i].end > 0 {
			w.comma().bytes(key).repeat(written[i])
		} else if !port.Fallback.IsZero() {
			w.comma().bytes(key).value(port.Fallback)
		}
	}
	w.text("}")
}

func (w *writer) observation(place int) {
	n := &w.nodes[place]
	w.text(`,"observation":{`)
	if n.seen.ErrorCode != "" {
		w.text(`"error":`).failure(n.seen.ErrorCode, n.seen.ErrorMessage).text(",")
	}
	w.text(`"evidence":`).value(n.seen.Evidence).text(`,"outputs":`)
	// Equal is enough to share the bytes, unless the normal form has turned a 1 into 1.0.
	hasNumbers := n.Result.Has("score") || n.Result.Get("usage").Len() > 0
	if outputs := n.seen.Outputs; outputs.Len() == 1 && !n.Result.IsZero() && !hasNumbers && outputs.Get("result").Equal(n.Result) {
		w.text(`{"result":`).result(place).text("}")
	} else {
		w.value(outputs)
	}
	w.text(`,"usage":`).value(n.seen.Usage).text("}")
}

// resultsOf writes a map from node id to Result.
func (w *writer) resultsOf(places []int) {
	w.text("{")
	for _, place := range places {
		if !w.nodes[place].Result.IsZero() {
			w.comma().bytes(w.plan.steps[place].fixed.id).text(":").result(place)
		}
	}
	w.text("}")
}

// result encodes a node's Result the first time, and copies it after that.
func (w *writer) result(place int) *writer {
	if w.results[place].end > 0 || w.full() {
		return w.repeat(w.results[place])
	}
	start := len(w.buf)
	w.value(w.nodes[place].Result)
	w.results[place] = span{start, len(w.buf)}
	return w
}
