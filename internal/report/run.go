package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/finding"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
)

// Beyond these, the report only counts.
const (
	maxFindingsShown = 10 // for each node
	maxQuietNodes    = 30 // nodes that are not part of why the run did not pass
	maxToolLines     = 20 // of a tool's own output
)

// Run returns the report of a run for a person. fileOf gives the file that a
// run input was read from, or "".
func (s Style) Run(t *engine.Trace, fileOf func(input string) string) string {
	r := runReport{Style: s, trace: t, fileOf: fileOf}
	idWidth, quiet := 0, 0
	for n := range t.Nodes {
		if idWidth = max(idWidth, min(cells(Inert(n.ID)), 32)); !n.Blamed {
			quiet++
		}
	}
	for n := range t.Nodes {
		if n.Blamed || quiet <= maxQuietNodes {
			r.node(n, idWidth)
		}
	}
	if quiet > maxQuietNodes {
		r.printf("%s\n", s.paint(dim, fmt.Sprintf("%d nodes that found nothing against the run are not shown", quiet)))
	}

	_, colour := badge(t.Status())
	r.printf("\n%s %s", s.paint(colour, string(t.Status())), Inert(t.Plan().Definition().Value.Get("id").Text()))
	if why := Why(t); why != "" {
		r.printf(": %s", why)
	}
	r.printf("  %s\n", s.paint(dim, "run "+t.ID()))
	return r.String()
}

// Why says in a few words why a run has its status. It is "" for a pass.
func Why(t *engine.Trace) string {
	if t.Status() == engine.Fail {
		count := 0
		for range t.Findings {
			count++
		}
		return plural(count, "finding")
	}
	var stopped string
	for n := range t.Nodes {
		switch kind := n.Decision.Get("kind").Text(); {
		case n.Blamed && n.Status == t.Status() && (n.Reason == protocol.AdmissionSkip || n.Reason == protocol.AdmissionDefer):
			return "the run was not admitted, so nothing was checked"
		case n.Blamed && n.Status == t.Status():
			return fmt.Sprintf("node %q %s", n.ID, meanings[n.Status])
		case engine.Vetoes(kind):
			stopped = fmt.Sprintf("node %q decided %s", n.ID, kind)
		}
	}
	if t.Status() == engine.Pass {
		return ""
	}
	return cmp.Or(stopped, "no node gave a Result")
}

var meanings = map[engine.Status]string{
	engine.Error:         "broke, so its check was not made",
	engine.Cancelled:     "was cancelled",
	engine.Deferred:      "was deferred",
	engine.Unknown:       "could not tell",
	engine.Skip:          "did not run",
	engine.NotApplicable: "does not apply",
	engine.NoVerdict:     "gave no verdict",
}

var obstacles = map[string]string{
	protocol.AdmissionSkip:    "the run was not admitted",
	protocol.AdmissionDefer:   "the run was deferred",
	protocol.Cancellation:     "the run was cancelled",
	protocol.ControlStop:      "a control node stopped the run",
	protocol.ControlDefer:     "a control node deferred the run",
	protocol.RetryRequested:   "a control node asked for a retry",
	protocol.RouteExcluded:    "another route was taken",
	protocol.GuardFalse:       "a guard did not hold",
	protocol.InputUnavailable: "a required input had no value",
}

// Cause returns why a node is in error.
func Cause(n engine.Node) string {
	// Without a Cause, the provider gave an ERROR Result of its own.
	output, evidence := n.Result.Get("output"), n.Result.At("/evidence/0")
	switch known := cmp.Or(n.Cause, output.Get("message").Text()); {
	case known != "":
		return known
	case evidence.IsZero() && !output.IsZero():
		return output.String()
	}
	return finding.Describe(evidence)
}

type runReport struct {
	Style
	strings.Builder
	trace  *engine.Trace
	fileOf func(string) string
}

func (r *runReport) printf(format string, args ...any) { fmt.Fprintf(r, format, args...) }

func (r *runReport) node(n engine.Node, idWidth int) {
	sign, colour := badge(n.Status)
	id := Inert(n.ID)
	r.printf("%s %s%s  %s", r.paint(colour, sign), r.paint(bold, id), strings.Repeat(" ", max(idWidth-cells(id), 0)),
		r.paint(colour, cmp.Or(string(n.Status), n.Decision.Get("kind").Text(), "done")))
	if note := note(n); note != "" {
		r.printf("  %s", r.paint(dim, Inert(note)))
	}
	r.printf("\n")

	switch {
	case n.Status == engine.Error:
		r.WriteString(indented("    ", Cause(n)))
	case n.Blamed && n.CapabilityID != protocol.StandardAggregate:
		evidence := n.Result.Get("evidence")
		for i := range min(evidence.Len(), maxFindingsShown) {
			r.finding(n, evidence.Index(i))
		}
		total, capped := n.Result.At("/output/observations/total_findings").Int()
		if !capped {
			total = int64(evidence.Len())
		}
		if total > maxFindingsShown {
			r.printf("    %s\n", r.paint(dim, fmt.Sprintf("and %d more; --format summary lists them", total-maxFindingsShown)))
		}
	}
}

func note(n engine.Node) string {
	var notes []string
	add := func(prefix, text string) {
		if text != "" {
			notes = append(notes, prefix+text)
		}
	}
	if score, ok := n.Result.Get("score").Float(); ok {
		add("score ", fmt.Sprintf("%.4g", score))
	}
	add("severity ", n.Result.At("/severity/label").Text())
	add("to ", n.Decision.Get("destination").Text())
	add("", n.Decision.Get("reason").Text())
	add("", cmp.Or(obstacles[n.Reason], n.Reason))
	if n.Status == engine.Fail && !n.Blamed {
		add("", "outweighed by a later node")
	}
	return strings.Join(notes, ", ")
}

func (r *runReport) finding(n engine.Node, evidence jsonvalue.Value) {
	data, message := evidence.Get("structured_data"), finding.Describe(evidence)
	number := func(key string) int {
		n, _ := data.Get(key).Int()
		return int(n)
	}
	line, column := number("line"), number("column")
	switch text := n.Input.Get("text"); {
	case line > 0 && data.Has("file"):
		place := fmt.Sprintf("%s:%d:%d:", data.Get("file").Text(), line, max(column, 1))
		r.printf("    %s %s\n", r.paint(bold, Inert(place)), Inert(strings.TrimSpace(message+" "+bracketed(data.Get("code").Text()))))
	case line > 0 && column > 0 && text.Kind() == jsonvalue.KindString:
		place := fmt.Sprintf("%s:%d:%d:", r.origin(n), line, column)
		r.printf("    %s %s\n", r.paint(bold, Inert(place)), Inert(message))
		r.WriteString(r.excerpt("      ", text.Text(), line, column, number("end")-number("start")))
	default:
		r.WriteString(indented("    ", message))
	}
	for _, other := range data.Get("others").Items() {
		r.WriteString(indented("    ", other.Get("message").Text()))
	}
	if lines := strings.SplitAfter(strings.TrimSpace(data.Get("stdout").Text()), "\n"); lines[0] != "" {
		r.WriteString(indented("      ", strings.Join(lines[max(len(lines)-maxToolLines, 0):], "")))
	}
}

func bracketed(code string) string {
	if code == "" {
		return ""
	}
	return "[" + code + "]"
}

// origin names where a node's input "text" came from: a file if that is known.
func (r *runReport) origin(n engine.Node) string {
	source := n.Value.At("/bindings/text")
	if input := source.Get("name").Text(); input != "" {
		return cmp.Or(r.fileOf(input), input)
	}
	if producer, ok := r.trace.Node(source.Get("node_id").Text()); ok {
		return cmp.Or(producer.Input.Get("file").Text(), producer.ID)
	}
	return "text"
}
