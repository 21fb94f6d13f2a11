// Package policy offers the capabilities that stand in front of an action.
package policy

import (
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/protocol"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
	"github.com/openverify/openverify/vcp"
)

// Providers returns the providers of openverify.action_policy and openverify.gate.
func Providers() []provider.Provider {
	return []provider.Provider{
		capability.Standard{
			Name: "action_policy", Kind: vcp.Evaluate, Prepare: capability.Inline(actionPolicy),
			Inputs: []capability.Field{
				{Name: "action", Schema: capability.String},
				{Name: "target", Schema: capability.String},
				{Name: "allowed_prefixes", Schema: capability.Strings},
			},
		}.Provider(),
		capability.Standard{
			Name: "gate", Kind: vcp.Control, Prepare: capability.Inline(gate),
			Inputs:  []capability.Field{{Name: "checked", Schema: capability.Object}},
			Outputs: []capability.Field{{Name: "decision", Schema: capability.Object}},
		}.Provider(),
	}
}

// actionPolicy goes by the text of the paths alone. It does not look at the
// disk, so it cannot see that a folder on the way is a symbolic link.
func actionPolicy(input jsonvalue.Value) (jsonvalue.Value, error) {
	var findings capability.Findings
	action, target := input.Get("action"), input.Get("target")
	if action.Text() != "delete" || !strictlyBelow(target.Text(), capability.Texts(input.Get("allowed_prefixes"))) {
		findings.Add(jsonvalue.Object(
			jsonvalue.Pair("action", action), jsonvalue.Pair("code", jsonvalue.String("action_denied")), jsonvalue.Pair("target", target)))
	}
	return findings.Outputs(jsonvalue.Value{}), nil
}

// strictlyBelow is false if any path is unsafe, even a prefix that is not needed.
func strictlyBelow(target string, prefixes []string) (below bool) {
	parts := components(target)
	for _, prefix := range prefixes {
		folder := components(prefix)
		if folder == nil {
			return false
		}
		below = below || len(parts) > len(folder) && slices.Equal(parts[:len(folder)], folder)
	}
	return below
}

// components splits a relative path. It returns nil for one that is absolute,
// names no file, or could climb out on any system, Windows included.
func components(path string) []string {
	climbs := slices.Contains(strings.Split(strings.ReplaceAll(path, `\`, "/"), "/"), "..")
	if climbs || strings.HasPrefix(path, "/") || strings.Contains(path, "\x00") {
		return nil
	}
	var parts []string
	for part := range strings.SplitSeq(path, "/") {
		if part != "" && part != "." {
			parts = append(parts, part)
		}
	}
	return parts
}

func gate(input jsonvalue.Value) (jsonvalue.Value, error) {
	checked, fault := protocol.Validate("result", input.Get("checked"))
	if fault != nil {
		return jsonvalue.Value{}, fault
	}
	kind := vcp.StopFailure
	if checked.Get("verdict").Text() == string(vcp.Pass) {
		kind = vcp.Continue
	}
	decision := jsonvalue.Object(jsonvalue.Pair("kind", jsonvalue.String(string(kind))), jsonvalue.Pair("protocol", jsonvalue.String(protocol.Marker)))
	return jsonvalue.Object(jsonvalue.Pair("decision", decision)), nil
}
