package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/openverify/openverify/internal/app"
)

func (s *session) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "audit RECORD",
		Short: "Recompute a run's record and list all that is wrong with it",
		Long: `Retrace a run from its record, apart from the engine that made it, and recompute
the fingerprint, the reducers, the sampling and the status. RECORD is a file, or
- for standard input.

A sound record is one that agrees with itself. It may well be the record of a FAIL.

Exit codes: 0 sound, 1 findings, 2 not a record.`,
		Example: "  openverify run text --input text=@notes.md --output record.json\n  openverify audit record.json",
		Args:    oneArgument("a run record"),
		RunE: func(_ *cobra.Command, args []string) error {
			result, err := app.Audit(args[0], os.Stdin)
			if err != nil {
				return err
			}
			if len(result.Findings) > 0 {
				s.exit = exitFail
			}
			return s.printReport(result, s.stdout.Audit(result))
		},
	}
	command.Flags().BoolVar(&s.json, "json", false, "print the report as JSON")
	return command
}
