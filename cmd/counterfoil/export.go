package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/cmd/internal/export"
	"github.com/counterfoil/counterfoil/outbox"
)

func exportCommand() *cobra.Command {
	var (
		r               reading
		table           tableExport
		account, branch string
		kind            = outbox.Event
	)
	cmd := r.attach(&cobra.Command{
		Use:   "export",
		Short: "Write events or records as Parquet or CSV, or in a form that send takes",
		Long: `Write events or records as Parquet or CSV, or in a form that send takes.

--into reads the arrivals that have changed, and those that had not settled at the
last export: about a minute of them on serve, and a day on AWS. It needs room in
the folder for those rows as JSON, and refuses a folder that holds other tables.

A window of events costs the service in proportion to what all accounts uploaded in it.`,
		Example: "  counterfoil export --format parquet --out events.parquet\n" +
			"  counterfoil export --format parquet --all-accounts --into warehouse/events\n" +
			"  counterfoil export --format csv --kind sale --since 2026-03-01 --until settled --out sales.csv\n" +
			"  counterfoil export > events.jsonl\n" +
			"  counterfoil export --kind sale --branch north > sales.jsonl",
	}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) (err error) {
		if kind == outbox.Event && branch != "" {
			return usageError(errors.New("--branch needs --kind with a kind of record: events belong to the whole account"))
		}
		if table.Format != "" {
			table.Client, table.Kind, table.Account, table.Branch = client, kind, account, branch
			return table.run(cmd, r.json)
		}
		if err := table.refuseFlags(cmd); err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		exporter := export.Exporter{Client: client, Account: account, Out: out, Note: func(note string) {
			fmt.Fprintln(cmd.ErrOrStderr(), printable(note))
		}}
		if kind == outbox.Event {
			err = exporter.Events(cmd.Context())
		} else {
			err = exporter.Records(cmd.Context(), kind, branch)
		}
		return cmp.Or(err, out.Flush())
	})
	cmd.Flags().Lookup("json").Usage = "with --format, print the result as JSON; without, the output is always JSON Lines"
	cmd.Flags().StringVar(&branch, "branch", "", "one branch's records (default: the token's, and with --format every branch)")
	table.addFlags(cmd)
	addRowKindFlag(cmd, &kind, "what to export")
	addAccountFlag(cmd, &account)
	return cmd
}
