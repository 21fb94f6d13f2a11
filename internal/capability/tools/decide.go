package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/process"
	"github.com/openverify/openverify/jsonvalue"
	"github.com/openverify/openverify/provider"
)

// maxQuoted is how much of each of a failing command's streams its finding keeps.
const maxQuoted = 4000

// Decider returns the provider of the check that hands a value to one of the
// host's commands, and goes by its exit status.
func Decider(commands map[string]Command) provider.Provider {
	p := capability.Check{
		Name:   "command",
		Config: []capability.Field{{Name: "name", Schema: capability.String}},
		Prepare: func(config jsonvalue.Value) (capability.Judge, error) {
			c, err := choose(commands, config.Get("name"))
			return capability.Judge{Prompt: true, Call: func(ctx context.Context, value jsonvalue.Value, r *capability.Report) error {
				return c.decide(ctx, config.Get("name").Text(), value, r)
			}}, err
		},
	}.Provider()
	p.Setup = setupOf(commands)
	return p
}

// decide takes only the command's own words for "no" as a FAIL. Any other exit
// may be a crash, which under "not" must not become a pass.
func (c Command) decide(ctx context.Context, name string, value jsonvalue.Value, r *capability.Report) error {
	cmd, err := c.command()
	if err != nil {
		return err
	}
	if cmd.Stdin = strings.NewReader(value.Text()); value.Kind() != jsonvalue.KindString {
		cmd.Stdin = bytes.NewReader(append(value.AppendJSON(nil), '\n'))
	}
	result, err := process.Run(ctx, cmd)
	switch {
	case err != nil || result.ExitCode == 0:
		return err
	case c.FailOn == nil && result.ExitCode != 1, c.FailOn != nil && !slices.Contains(c.FailOn, result.ExitCode):
		return result.Failure(fmt.Sprintf("the command %q", name))
	}
	message := fmt.Sprintf("the command %q exited with code %d", name, result.ExitCode)
	if said := cmp.Or(lastLine(result.Stderr), lastLine(result.Stdout)); said != "" {
		message += fmt.Sprintf(": %.200s", said)
	}
	r.Fail(capability.Finding{
		Code: "command_failed", Message: message,
		Data: []jsonvalue.Member{
			jsonvalue.Pair("exit_code", jsonvalue.Int(int64(result.ExitCode))),
			jsonvalue.Pair("stderr", tail(result.Stderr)),
			jsonvalue.Pair("stdout", tail(result.Stdout)),
		},
	})
	return nil
}

func lastLine(printed []byte) string {
	text := strings.TrimSpace(tail(printed).Text())
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func tail(printed []byte) jsonvalue.Value {
	return jsonvalue.String(strings.ToValidUTF8(string(printed[max(len(printed)-maxQuoted, 0):]), "\uFFFD"))
}
