package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/access"
)

const blocksPath = "/v1/blocks"

func blocksCommand() *cobra.Command {
	group := &cobra.Command{Use: "blocks", Short: "Shut out a device, a person or an account, and let it back in"}
	group.AddCommand(blocksListCommand(), blocksAddCommand(), blocksLiftCommand())
	return group
}

func readBlocks(cmd *cobra.Command, client *apiclient.Client, account string) (list access.BlockList, err error) {
	reply, err := client.Get(cmd.Context(), blocksPath, url.Values{"account": {account}})
	if err == nil {
		err = json.Unmarshal(reply, &list)
	}
	return list, err
}

func blocksListCommand() *cobra.Command {
	var (
		r       reading
		account string
	)
	cmd := r.attach(&cobra.Command{Use: "list", Short: "List an account's blocks"}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
		list, err := readBlocks(cmd, client, account)
		if err != nil {
			return err
		}
		if r.json {
			return printJSON(cmd.OutOrStdout(), list)
		}
		rows := [][]string{{"SUB", "AT", "BY", "REASON"}}
		for _, b := range list.Blocks {
			if b.ByAdmin {
				b.By += " (admin)"
			}
			rows = append(rows, []string{cmp.Or(b.Subject, "(the whole account)"), b.At, b.By, b.Reason})
		}
		return printTable(cmd.OutOrStdout(), rows)
	})
	addAccountFlag(cmd, &account)
	return cmd
}

// blockTarget is what a command blocks or lifts.
type blockTarget struct {
	Subject string `json:"sub,omitempty"`
	Reason  string `json:"reason,omitempty"`

	account string
	whole   bool
}

// attach makes cmd name a target, call change, and print what was done.
func (t *blockTarget) attach(cmd *cobra.Command, done string, change func(*cobra.Command, *apiclient.Client) error) *cobra.Command {
	var r reading
	cmd.Args = cobra.MaximumNArgs(1)
	addAccountFlag(cmd, &t.account)
	cmd.Flags().BoolVar(&t.whole, "whole-account", false, "the whole account in place of one SUB, for admins")
	return r.attach(cmd, func(cmd *cobra.Command, client *apiclient.Client, args []string) error {
		if t.Subject = cmp.Or(args...); t.whole == (t.Subject != "") {
			return usageError(errors.New("give either a SUB, as `counterfoil devices` shows it, or --whole-account"))
		}
		if err := change(cmd, client); err != nil {
			return err
		}
		if r.json {
			return printJSON(cmd.OutOrStdout(), t)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), done, printable(cmp.Or(t.Subject, "the whole account")))
		return err
	})
}

func (t *blockTarget) post(cmd *cobra.Command, client *apiclient.Client, path string) error {
	_, err := postJSON(cmd, client, path, url.Values{"account": {t.account}}, t)
	return err
}

func blocksAddCommand() *cobra.Command {
	t := &blockTarget{}
	cmd := t.attach(&cobra.Command{
		Use:   "add SUB --reason TEXT",
		Short: "Refuse the tokens of a sub, or of a whole account",
		Long: `Refuse the tokens of a sub, or of a whole account. An owner's block stops device tokens, and an admin's any role's.

A blocked auditor or admin is refused in every account, until the block is lifted in the account where it was made.`,
		Example: "  counterfoil blocks add till-2-7k2qfm9x --reason stolen\n  counterfoil blocks add --whole-account --account acme --reason abuse",
	}, "blocked", func(cmd *cobra.Command, client *apiclient.Client) error { return t.post(cmd, client, blocksPath) })
	cmd.Flags().StringVar(&t.Reason, "reason", "", "why, for the record (required)")
	_ = cmd.MarkFlagRequired("reason") // The flag exists.
	return cmd
}

func blocksLiftCommand() *cobra.Command {
	t := &blockTarget{}
	return t.attach(&cobra.Command{Use: "lift SUB", Short: "Lift a block, so that the device sends what it has kept"}, "lifted the block of",
		func(cmd *cobra.Command, client *apiclient.Client) error {
			// The service answers a mistyped sub as it does a lift.
			list, err := readBlocks(cmd, client, t.account)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(list.Blocks, func(b access.Block) bool { return b.Subject == access.Subject(t.Subject) }) {
				return errors.New("there is no such block; see `counterfoil blocks list`")
			}
			return t.post(cmd, client, blocksPath+":lift")
		})
}
