package cli

import (
	"github.com/spf13/cobra"
)

func (s *session) digestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "digest FILE",
		Short: "Print the portable digest of a JSON document or a checks file",
		Long: `Print the SHA-256 of a JSON document's RFC 8785 bytes, in which integers beyond
2^53 keep their digits. White space, the order of keys and the file's encoding do
not matter. FILE is a file, or - for standard input.`,
		Example: "  openverify digest record.json\n  openverify inspect text --format definition | openverify digest -",
		Args:    oneArgument("a JSON document"),
		RunE: func(command *cobra.Command, args []string) error {
			sum, err := s.loader().Digest(command.Context(), args[0])
			if err != nil {
				return err
			}
			return s.print([]byte(sum.String() + "\n"))
		},
	}
}
