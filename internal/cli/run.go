package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/openverify/openverify/internal/app"
	"github.com/openverify/openverify/internal/capability"
	"github.com/openverify/openverify/internal/config"
	"github.com/openverify/openverify/internal/engine"
	"github.com/openverify/openverify/internal/report"
	"github.com/openverify/openverify/internal/textfile"
	"github.com/openverify/openverify/vcp"
)

type runFlags struct {
	*pflag.FlagSet
	graph, inputs, output, format string
	assignments, roots            []string
	opportunityID, subject        string
	providers, bindings           string
	timeout                       float64
	concurrency                   int
}

func (s *session) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run GRAPH",
		Short: "Check one thing",
		Long: "Run a graph once. GRAPH is " + aGraph + `.
'openverify examples' lists the built-in graphs.

Exit codes: 0 PASS, 1 FAIL, 2 ERROR or a refusal, 3 anything else.`,
		Example: `  openverify run text --input text=@notes.md
  openverify run guardrail --inputs action.json
  openverify run checks.json --inputs inputs.json --output record.json`,
		Args:              oneArgument(aGraph),
		ValidArgsFunction: completeGraph,
		RunE: func(_ *cobra.Command, args []string) error {
			f.graph = args[0]
			return s.run(&f)
		},
	}
	f.FlagSet = command.Flags()
	f.SortFlags = false
	f.StringVar(&f.inputs, "inputs", "", "a `FILE` with the inputs as a JSON object, or - for standard input")
	f.StringArrayVar(&f.assignments, "input", nil, "one input, as `NAME=VALUE` or NAME=@FILE; repeatable")
	f.BoolVar(&s.json, "json", false, "print the run's record; short for --format json")
	addChoice(command, &f.format, "format", "what to print: text (the default at a terminal), summary (the default elsewhere) or json", "text", "summary", "json")
	f.StringVar(&f.output, "output", "", "also save the run's record to this `FILE`")
	f.StringVar(&f.subject, "subject", "", "a `KEY` for what the run is about (default: a digest of the inputs)")
	f.StringVar(&f.opportunityID, "opportunity-id", "", "the `ID` that decides sampling (default: a new one)")
	f.Float64Var(&f.timeout, "timeout", engine.DefaultTimeout.Seconds(), "`SECONDS` allowed for each node")
	f.IntVar(&f.concurrency, "concurrency", engine.DefaultConcurrency, "run up to `N` nodes at once")
	f.StringArrayVar(&f.roots, "root", nil, "a `FOLDER` whose files the graph may read; repeatable (default: the current one)")
	f.StringVar(&f.providers, "providers", "", "a JSON `FILE` of stdio providers, in place of those in "+config.FileName)
	f.StringVar(&f.bindings, "bindings", "", "a JSON `FILE` that chooses a provider for each node it names")
	s.addConfigFlag(command)

	spellings := map[string]string{"run-inputs": "inputs"}
	for _, name := range []string{"inputs", "json", "output", "opportunity-id", "timeout", "concurrency", "providers", "bindings", "root"} {
		spellings[name] = name
	}
	abbreviate(command, spellings)
	return command
}

// files settles which files the run reads, and returns them.
func (f *runFlags) files() ([]string, error) {
	// To the reference, --input is an abbreviation of --inputs.
	if i := slices.IndexFunc(f.assignments, func(a string) bool { return !strings.Contains(a, "=") }); i >= 0 {
		name := f.assignments[i]
		if _, err := os.Stat(name); f.inputs != "" || len(f.assignments) > 1 || err != nil && name != textfile.Stdin {
			return nil, usagef("--input takes NAME=VALUE or NAME=@FILE, not %q", name)
		}
		f.inputs, f.assignments = name, nil
	}
	names := []string{f.graph, f.inputs, f.providers, f.bindings}
	for _, assignment := range f.assignments {
		if name, ok := app.FileOf(assignment); ok {
			names = append(names, name)
		}
	}
	if first := slices.Index(names, textfile.Stdin); first >= 0 && slices.Contains(names[first+1:], textfile.Stdin) {
		return nil, errors.New("only one file can come from standard input")
	}
	return names, nil
}

// apply lets the flags override the project's configuration.
func (f *runFlags) apply(c *config.Config) (err error) {
	if err := checkTimeout(f.timeout); err != nil {
		return err
	}
	switch {
	case f.concurrency < 1:
		return errors.New("--concurrency must be at least 1")
	case f.Changed("opportunity-id") && f.opportunityID == "":
		return &vcp.Error{Code: "OPPORTUNITY_ID", Message: "--opportunity-id cannot be empty"}
	}
	// An empty value is most likely a shell variable that was never set.
	for _, name := range []string{"inputs", "output", "subject", "providers", "bindings", "config"} {
		if f.Changed(name) && f.Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s cannot be empty", name)
		}
	}
	if f.Changed("timeout") {
		c.Run.Timeout = f.timeout
	}
	if f.Changed("concurrency") {
		c.Run.Concurrency = float64(min(f.concurrency, math.MaxInt32))
	}
	if f.roots != nil {
		c.Run.Roots = f.roots
	}
	if f.providers != "" {
		c.Providers, err = config.LoadProviders(f.providers, os.Stdin)
	}
	return err
}

func (s *session) run(f *runFlags) error {
	if s.json && f.format != "" && f.format != "json" {
		return usagef("--json and --format %s disagree", f.format)
	}
	s.json = s.json || f.format == "json"
	read, misuse := f.files()
	if err := refuseOverwrite(f.output, append(read, s.configFile)); err != nil {
		return err
	}
	if err := cmp.Or(retireRecord(f.output), misuse); err != nil {
		return err
	}

	trace, inputs, err := s.execute(f)
	if err != nil {
		return err
	}
	s.exit = exitCode(trace.Status())
	var record []byte
	if s.json || f.output != "" {
		if record, err = trace.AppendRecord(nil); err != nil {
			return err
		}
		record = append(record, '\n')
	}
	if f.output != "" {
		if err := saveRecord(f.output, record); err != nil {
			return err
		}
	}
	switch {
	case s.json:
		return s.print(record)
	case f.format == "text", f.format == "" && s.stdout.terminal:
		return s.print([]byte(s.stdout.Run(trace, inputs.FileName)))
	}
	defer s.explain(trace)
	return s.print(report.Summary(trace))
}

func (s *session) execute(f *runFlags) (*engine.Trace, *app.Inputs, error) {
	c, err := s.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	if err := f.apply(c); err != nil {
		return nil, nil, err
	}
	graph, err := app.LoadGraph(f.graph, os.Stdin)
	if err != nil {
		return nil, nil, err
	}
	inputs, err := app.ReadInputs(graph.Definition, f.inputs, f.assignments, os.Stdin)
	if err != nil {
		return nil, nil, err
	}
	if f.output != "" {
		// Any input may be the name of a file for the graph to read.
		read := []string{c.File}
		for _, input := range inputs.Value.Members() {
			read = append(append(read, input.Text()), capability.Texts(input)...)
		}
		if err := cmp.Or(refuseOverwrite(f.output, read), checkWritable(f.output)); err != nil {
			return nil, nil, err
		}
	}
	var bindings map[string]vcp.ProviderBinding
	if f.bindings != "" {
		if bindings, err = config.LoadBindings(f.bindings, os.Stdin); err != nil {
			return nil, nil, err
		}
	}

	progress := s.newProgress(len(graph.Definition.Nodes))
	defer progress.stop()
	project, err := app.Open(c, progress.observer())
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := interruptible()
	defer stop()
	defer project.Close()
	plan, err := project.Compile(ctx, graph, bindings)
	if err != nil {
		return nil, nil, err
	}
	trace, err := plan.Run(ctx, engine.Request{Inputs: inputs.Value, OpportunityID: f.opportunityID, SubjectKey: f.subject})
	if err != nil {
		return nil, nil, inputs.Blame(err)
	}
	if notice := project.EntryPointNotice(); notice != "" {
		progress.stop()
		s.note(s.stderr.Warning(errors.New(notice)))
	}
	return trace, inputs, nil
}

// explain adds, on stderr, what the reference's summary leaves out: why a node
// broke, and why a run in which nothing failed is still no pass.
func (s *session) explain(t *engine.Trace) {
	if t.Status() == engine.Pass || t.Status() == engine.Fail {
		return
	}
	var text strings.Builder
	for n := range t.Nodes {
		if n.Status == engine.Error {
			fmt.Fprintf(&text, "%s: %s: %s\n", report.Inert(n.ID), report.Inert(cmp.Or(n.Reason, "ERROR")), report.Inert(report.Cause(n)))
		}
	}
	s.note(fmt.Sprintf("%s%s: %s\n", &text, t.Status(), report.Why(t)))
}
