package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/openverify/openverify/internal/app"
)

func (s *session) digestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "digest FILE",
		Short: "Print the portable digest of a JSON document",
		Long: `Print the SHA-256 of a JSON document's RFC 8785 bytes, in which integers beyond
2^53 keep their digits. White space, the order of keys and the file's encoding do
not matter. FILE is a file, or - for standard input.`,
		Example: "  openverify digest record.json\n  openverify inspect text --format definition | openverify digest -",
		Args:    oneArgument("a JSON document"),
		RunE: func(_ *cobra.Command, args []string) error {
			sum, err := app.Digest(args[0], os.Stdin)
			if err != nil {
				return err
			}
			return s.print([]byte(sum.String() + "\n"))
		},
	}
}
