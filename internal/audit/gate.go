package audit

import "github.com/openverify/openverify/jsonvalue"

// gate recomputes openverify.gate, which lets a run go on only after a PASS.
func gate(n *node) answer {
	checked := n.inputs.Get("checked")
	isResult := faultIn("result", checked) == nil
	kind := "STOP_FAILURE"
	if isResult && category(normalResult(checked)) == "PASS" {
		kind = "CONTINUE"
	}
	return answer{
		output: jsonvalue.Object(jsonvalue.Pair("kind", jsonvalue.String(kind)), jsonvalue.Pair("protocol", jsonvalue.String("draft"))),
		// The capability takes one Result and no config, and may refuse anything else.
		mayFail: !isResult || n.inputs.Len() != 1 || n.spec.Get("config").Len() != 0 || n.kind != "CONTROL",
	}
}

// withoutReason takes from a Decision its reason, which is free text.
func withoutReason(decision jsonvalue.Value) jsonvalue.Value {
	return normalDecision(decision).With("reason", absent)
}
