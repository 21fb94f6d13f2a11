package audit_test

import (
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/audit"
	"pgregory.net/rapid"
)

// skipIfDisputed skips a case whose every finding is at a group where the
// product is known to depart from docs/checks.md. The auditor follows the doc.
func skipIfDisputed(t rapid.TB, record value, findings []audit.Finding) {
	t.Helper()
	var reason string
	for _, f := range findings {
		pointer, _, _ := strings.Cut(f.Pointer, "/observation/")
		if reason = dispute(record, record.At(pointer)); reason == "" {
			return
		}
	}
	if reason != "" {
		t.Skip("combine departs from docs/checks.md: " + reason)
	}
}

func dispute(record, node value) string {
	var config value
	for _, spec := range record.At("/definition/graph/nodes").Items() {
		if spec.Get("id").Equal(node.Get("node_id")) {
			config = spec.Get("config")
		}
	}
	members, advisory := textsOf(node.At("/input_values/members")), textsOf(config.Get("advisory"))
	named, conditions := slices.Clone(advisory), []string(nil)
	for port := range config.Get("weights").Members() {
		named = append(named, port)
	}
	for port, list := range config.Get("when").Members() {
		named, conditions = append(named, port), append(conditions, textsOf(list)...)
	}
	applies := func(port string) bool {
		isFalse := func(condition string) bool { return node.Get("input_values").Get(condition).Equal(parse("false")) }
		return node.Get("input_values").Get(port).Get("applicability").Text() != "NOT_APPLICABLE" &&
			!slices.ContainsFunc(textsOf(config.Get("when").Get(port)), isFalse)
	}
	required := slices.DeleteFunc(slices.Clone(members), func(port string) bool { return slices.Contains(advisory, port) })
	switch {
	case node.Get("state").Text() != "SUCCESS":
	case slices.ContainsFunc(named, func(port string) bool { return !slices.Contains(members, port) }):
		return "it accepts an option for a port that is no member"
	case slices.ContainsFunc(conditions, func(port string) bool { return slices.Contains(members, port) }):
		return "it accepts a member as a condition"
	case config.Get("rule").Text() == "all" && len(advisory) > 0 && node.At("/result/verdict").Text() == "PASS" &&
		len(required) > 0 && !slices.ContainsFunc(required, applies):
		return "an all passes on a warning when its other members do not apply"
	}
	return ""
}

func textsOf(array value) (texts []string) {
	for _, item := range array.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}
