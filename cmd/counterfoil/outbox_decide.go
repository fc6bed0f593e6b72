package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/rowfile"
	"github.com/counterfoil/counterfoil/outbox"
)

// decision is a person's choice about a row, which needs a reason.
type decision func(cmd *cobra.Command, box *outbox.Outbox, row outbox.Row, args []string, why string) error

func decisionCommand(cmd *cobra.Command, verb string, decide decision) *cobra.Command {
	var why string
	var out outboxOutput
	cmd.Flags().StringVar(&why, "why", "", "the reason, for the row's history (required)")
	out.addFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if strings.TrimSpace(why) == "" {
			return errors.New("a decision needs a reason: give --why")
		}
		return nil
	}
	return rowCommand(cmd, func(cmd *cobra.Command, box *outbox.Outbox, row outbox.Row, args []string) error {
		if err := decide(cmd, box, row, args, why); err != nil {
			return err
		}
		return out.changed(cmd, verb, 1)
	})
}

func outboxMarkSentCommand() *cobra.Command {
	return decisionCommand(&cobra.Command{
		Use:   "mark-sent --db FILE ID --why TEXT",
		Short: "Record that the service already has a row",
		Args:  cobra.ExactArgs(1),
	}, "marked", func(cmd *cobra.Command, box *outbox.Outbox, row outbox.Row, _ []string, why string) error {
		return box.MarkSent(cmd.Context(), row.Key, why)
	})
}

func outboxDiscardCommand() *cobra.Command {
	return decisionCommand(&cobra.Command{
		Use:   "discard --db FILE ID --why TEXT",
		Short: "Record that a row is given up",
		Args:  cobra.ExactArgs(1),
	}, "discarded", func(cmd *cobra.Command, box *outbox.Outbox, row outbox.Row, _ []string, why string) error {
		if err := box.Discard(cmd.Context(), row.Key, why); err != nil {
			return err
		}
		row, err := box.Get(cmd.Context(), row.Key) // An upload may have left since it was found.
		if err == nil && row.MayBeHeld {
			warn(cmd, "the service may hold %s %s from an earlier attempt, and discarding does not remove it there", row.Kind, printable(row.ID))
		}
		return err
	})
}

func outboxAmendCommand() *cobra.Command {
	return decisionCommand(&cobra.Command{
		Use:   "amend --db FILE ID INPUT --why TEXT",
		Short: "Replace a rejected row with a corrected one",
		Args:  cobra.ExactArgs(2),
	}, "amended", func(cmd *cobra.Command, box *outbox.Outbox, row outbox.Row, args []string, why string) error {
		in := input{name: args[0], kind: row.Kind}
		return in.read(cmd, func(rows rowfile.Source) error {
			body, err := onlyRow(rows)
			if err != nil {
				return err
			}
			return box.Amend(cmd.Context(), row.Key, body, why)
		})
	})
}

func onlyRow(rows rowfile.Source) (only json.RawMessage, err error) {
	for row, err := range rows.Rows() {
		if err != nil {
			return nil, err
		}
		if only != nil {
			return nil, errors.New("a second row; an amendment is exactly one")
		}
		only = slices.Clone(row)
	}
	if only == nil {
		return nil, errors.New("no row; an amendment is exactly one")
	}
	return only, nil
}
