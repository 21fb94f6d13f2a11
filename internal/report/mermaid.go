package report

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/openverify/openverify/internal/protocol"
)

// Mermaid returns a definition as a Mermaid flowchart. The shape of a node
// tells its kind. An edge is solid when the later node reads the earlier one,
// dotted when it only waits for it, and labelled when it has a guard.
func Mermaid(d *protocol.Definition) string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	inputs := map[string]int{}
	for i, input := range d.RunInputs {
		inputs[input.Name] = i
		fmt.Fprintf(&b, "  in%d[/\"%s\"/]\n", i, label(input.Name))
	}
	shapes := map[string][2]string{
		protocol.Derive: {"(", ")"}, protocol.Evaluate: {"[", "]"}, protocol.Control: {"{", "}"}, protocol.Aggregate: {"[[", "]]"},
	}
	reads := map[[2]int]bool{}
	for _, i := range d.Order {
		n := &d.Nodes[i]
		does := n.CapabilityID
		if does == protocol.StandardAggregate {
			does = n.Config.Get("reducer").Text()
		}
		fmt.Fprintf(&b, "  n%d%s\"%s<br/>%s\"%s\n", i, shapes[n.Kind][0], label(n.ID), label(does), shapes[n.Kind][1])
		for from := range n.Reads {
			reads[[2]int{from, i}] = true
		}
		drawn := map[string]bool{"": true}
		for _, input := range n.Inputs {
			if name := input.Source.RunInput; !drawn[name] {
				drawn[name] = true
				fmt.Fprintf(&b, "  in%d --> n%d\n", inputs[name], i)
			}
		}
	}
	for _, edge := range d.Value.At("/graph/edges").Items() {
		from, _ := d.Find(edge.Get("from_node").Text())
		to, _ := d.Find(edge.Get("to_node").Text())
		arrow := "-.->"
		if reads[[2]int{from, to}] {
			arrow = "-->"
		}
		if guard := edge.Get("guard"); !guard.IsZero() {
			source := guard.Get("source")
			name := strings.Trim(source.Get("node_id").Text()+"."+source.Get("output").Text(), ".") + source.Get("name").Text()
			arrow += `|"` + label(fmt.Sprintf("%s%s = %.40s", name, guard.Get("pointer").Text(), guard.Get("value"))) + `"|`
		}
		fmt.Fprintf(&b, "  n%d %s n%d\n", from, arrow, to)
	}
	return b.String()
}

// label writes as an entity every character that Mermaid, Markdown or HTML
// might give a meaning.
func label(text string) string {
	var b strings.Builder
	for _, r := range Inert(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ._-/=,", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
