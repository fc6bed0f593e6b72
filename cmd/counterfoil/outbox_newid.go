package main

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/outbox"
)

// maxLabelChars leaves room for the random part within the service's 128 characters.
const maxLabelChars = 111

func outboxNewIDCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new-id [LABEL]",
		Short: "Print a local_id that no other till, and no reinstall, will use",
		Long: `Print a local_id for one record: the label, such as the number on
the receipt, and then 16 random letters and digits. Store it with the record,
since the same sale under a second id counts twice.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			label := strings.TrimSpace(strings.Join(args, ""))
			if utf8.RuneCountInString(label) > maxLabelChars {
				return usageError(fmt.Errorf("the label is over %d characters, so the service would reject the id", maxLabelChars))
			}
			if strings.ContainsAny(label, `"\`) || strings.ContainsFunc(label, unicode.IsControl) {
				return usageError(errors.New("the label has a quote, a backslash or a control character, so the id could not be pasted into JSON"))
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), outbox.NewLocalID(label))
			return err
		},
	}
}
