package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/usagecsv"
)

type usageOptions struct {
	reading
	account, from, to, month string
	basis                    usage.Basis
	allAccounts, csv         bool
}

// usageLine is a month of one account, or an account in one month.
type usageLine struct {
	Month   string `json:"month"`
	Account string `json:"account"`
	Final   bool   `json:"final"`
	usage.Totals
}

type accountsReply struct {
	Accounts []json.RawMessage `json:"accounts"`
	Final    bool              `json:"final"`
}

func usageCommand() *cobra.Command {
	var o usageOptions
	cmd := o.attach(&cobra.Command{
		Use:     "usage",
		Short:   "Show runs, events and steps by month, or by account",
		Example: "  counterfoil usage --from 2026-01\n  counterfoil usage --all-accounts --month 2026-03 --csv",
	}, o.run)
	flags := cmd.Flags()
	flags.Var(oneOf[usage.Basis]{&o.basis, []usage.Basis{usage.Occurred, usage.Received}}, "basis", "the month by the device's clock (the default), or by the server's, for invoices")
	flags.StringVar(&o.from, "from", "", "the first month, as YYYY-MM")
	flags.StringVar(&o.to, "to", "", "the last month")
	flags.StringVar(&o.month, "month", "", "one month (default, with --all-accounts, the present one)")
	flags.BoolVar(&o.allAccounts, "all-accounts", false, "every account in one month received, for auditors and admins")
	flags.BoolVar(&o.csv, "csv", false, "print CSV")
	addAccountFlag(cmd, &o.account)
	for _, pair := range []string{"csv json", "month from", "month to", "all-accounts from", "all-accounts to", "all-accounts account"} {
		cmd.MarkFlagsMutuallyExclusive(strings.Fields(pair)...)
	}
	return cmd
}

func (o *usageOptions) list() (apiclient.List, error) {
	for _, month := range []string{o.from, o.to, o.month} {
		if _, err := time.Parse("2006-01", month); month != "" && err != nil {
			return apiclient.List{}, fmt.Errorf("%q is not a month, such as 2026-03", month)
		}
	}
	if !o.allAccounts {
		return apiclient.List{Path: "/v1/usage", Field: "months", Query: url.Values{
			"account": {o.account}, "basis": {string(o.basis)}, "from": {cmp.Or(o.from, o.month)}, "to": {cmp.Or(o.to, o.month)},
		}}, nil
	}
	if o.basis = cmp.Or(o.basis, usage.Received); o.basis != usage.Received {
		return apiclient.List{}, errors.New("--all-accounts goes by the month received, and has no other --basis")
	}
	o.month = cmp.Or(o.month, time.Now().UTC().Format("2006-01"))
	return apiclient.List{Path: "/v1/accounts/usage", Field: "accounts", Query: url.Values{"month": {o.month}}}, nil
}

func (o *usageOptions) run(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
	list, err := o.list()
	if err != nil {
		return usageError(err)
	}
	page, err := client.Collect(cmd.Context(), list, "", 0)
	out := cmd.OutOrStdout()
	switch {
	case err != nil:
		return err
	case o.json && o.allAccounts:
		return printJSON(out, accountsReply{page.Items, page.Final != nil && *page.Final})
	case o.json:
		_, err := out.Write(page.Reply(list))
		return err
	}
	lines, err := apiclient.Decode[usageLine](page)
	if err != nil {
		return err
	}
	heading, rows := "month", make([]usagecsv.Row, len(lines))
	for i, line := range lines {
		rows[i] = usagecsv.Row{Name: line.Month, Runs: line.Runs, Events: line.Events, Steps: line.Steps, Final: line.Final}
		if o.allAccounts {
			rows[i].Name, rows[i].Final = line.Account, page.Final != nil && *page.Final
		}
	}
	if o.allAccounts {
		heading = "account"
	}
	write := printUsage
	if o.csv {
		write = usagecsv.Write
	}
	return write(out, heading, rows, o.basis == usage.Received)
}

func printUsage(w io.Writer, heading string, rows []usagecsv.Row, withFinal bool) error {
	table := [][]string{{strings.ToUpper(heading), "RUNS", "EVENTS", "STEPS", "FINAL"}}
	for _, row := range rows {
		table = append(table, []string{row.Name, fmt.Sprint(row.Runs), fmt.Sprint(row.Events), fmt.Sprint(row.Steps), fmt.Sprint(row.Final)})
	}
	if !withFinal {
		for i, cells := range table {
			table[i] = cells[:len(cells)-1]
		}
	}
	return printTable(w, table)
}
