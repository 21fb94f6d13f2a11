// Package finding puts a piece of evidence into words.
package finding

import (
	"cmp"
	"fmt"

	"github.com/openverify/openverify/jsonvalue"
)

// Describe returns one sentence for a piece of evidence: its message if it has
// one, words of our own for the findings of the standard capabilities, and
// otherwise its JSON. The place, if there is one, is not part of it.
func Describe(evidence jsonvalue.Value) string {
	data := evidence.Get("structured_data")
	if message := cmp.Or(evidence.Get("message").Text(), data.Get("message").Text()); message != "" {
		return message
	}
	text := func(key string) string { return data.Get(key).Text() }
	switch text("code") {
	case "required_text_missing":
		return fmt.Sprintf("the required text %q is missing", text("term"))
	case "prohibited_text":
		return fmt.Sprintf("the text %q is not allowed", text("term"))
	case "pattern_missing":
		return "nothing matches the pattern " + text("pattern")
	case "action_denied":
		return fmt.Sprintf("the action %q on %q is not allowed", text("action"), text("target"))
	case "unexpected_exit":
		return fmt.Sprintf("the command exited with %s, not %s", data.Get("actual"), data.Get("expected"))
	case "output_missing":
		return fmt.Sprintf("the command's %s lacks %q", text("stream"), text("required"))
	case "tests_failed":
		return "tests failed"
	case "stale_candidate":
		return "the work tree changed while it was being checked"
	case "candidate_worktree_mismatch":
		return "another work tree was checked"
	}
	switch {
	case data.Has("file") && text("text") != "":
		return "found " + text("text")
	case !data.IsZero():
		return data.String()
	case evidence.IsZero():
		return "failed, without saying why"
	}
	return evidence.String()
}
