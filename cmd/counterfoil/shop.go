package main

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/meter/period"
	"github.com/counterfoil/counterfoil/shared/spreadsheet"
)

// shopOptions holds the flags that takings and stock share.
type shopOptions struct {
	reading
	account, branch string
	csv             bool
}

func (o *shopOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.branch, "branch", "", "one branch (default every branch, whatever the token's is)")
	cmd.Flags().BoolVar(&o.csv, "csv", false, "print CSV")
	addAccountFlag(cmd, &o.account)
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
}

type takingsLine struct {
	Date     string `json:"date"`
	Branch   string `json:"branch"`
	Currency string `json:"currency"`
	Receipts int64  `json:"receipts"`
	Total    string `json:"total"`
	Refunds  string `json:"refunds"`
	Unsummed int64  `json:"unsummed"`
}

func takingsCommand() *cobra.Command {
	var (
		o              shopOptions
		from, to, zone string
	)
	cmd := o.attach(&cobra.Command{
		Use:     "takings",
		Short:   "Show receipts, totals and refunds by day, branch and currency",
		Example: "  counterfoil takings --from 2026-03-01 --to 2026-03-31 --tz Asia/Bangkok\n  counterfoil takings --from 2026-01-01 --branch north --csv",
	}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
		if _, err := period.Parse(from, to, zone); err != nil {
			return usageError(fmt.Errorf("--%w", err)) // The message begins with the parameter's name.
		}
		list := apiclient.List{Path: "/v1/takings", Field: "days", Query: url.Values{"from": {from}, "to": {to}, "tz": {zone}}}
		return printFigures(cmd, client, o, list, []column[takingsLine]{
			{"date", textColumn, func(l takingsLine) string { return l.Date }},
			{"branch", textColumn, func(l takingsLine) string { return l.Branch }},
			{"currency", textColumn, func(l takingsLine) string { return l.Currency }},
			{"receipts", numberColumn, func(l takingsLine) string { return fmt.Sprint(l.Receipts) }},
			{"total", numberColumn, func(l takingsLine) string { return l.Total }},
			{"refunds", numberColumn, func(l takingsLine) string { return l.Refunds }},
			{"unsummed", rareColumn, func(l takingsLine) string { return fmt.Sprint(l.Unsummed) }},
		})
	})
	cmd.Flags().StringVar(&from, "from", "", "the first day, as YYYY-MM-DD")
	cmd.Flags().StringVar(&to, "to", "", "the last day, included")
	cmd.Flags().StringVar(&zone, "tz", "", "the time zone of the days, such as Asia/Bangkok (default UTC)")
	o.addFlags(cmd)
	return cmd
}

type stockLine struct {
	Branch    string `json:"branch"`
	ProductID string `json:"product_id"`
	Name      string `json:"name"`
	Quantity  string `json:"quantity"`
	Movements int64  `json:"movements"`
	Unsummed  int64  `json:"unsummed"`
}

func stockCommand() *cobra.Command {
	var (
		o               shopOptions
		product, search string
	)
	cmd := o.attach(&cobra.Command{
		Use:     "stock",
		Short:   "Show the stock on hand by branch and product",
		Example: "  counterfoil stock --branch north\n  counterfoil stock --search lantern\n  counterfoil stock --csv > stock.csv",
	}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
		list := apiclient.List{Path: "/v1/stock", Field: "stock", Query: url.Values{"product_id": {product}, "search": {search}}}
		return printFigures(cmd, client, o, list, []column[stockLine]{
			{"branch", textColumn, func(l stockLine) string { return l.Branch }},
			{"product_id", textColumn, func(l stockLine) string { return l.ProductID }},
			{"name", textColumn, func(l stockLine) string { return l.Name }},
			{"quantity", numberColumn, func(l stockLine) string { return l.Quantity }},
			{"movements", numberColumn, func(l stockLine) string { return fmt.Sprint(l.Movements) }},
			{"unsummed", rareColumn, func(l stockLine) string { return fmt.Sprint(l.Unsummed) }},
		})
	})
	cmd.Flags().StringVar(&product, "product", "", "one product's id")
	cmd.Flags().StringVar(&search, "search", "", "part of a product's id or name")
	o.addFlags(cmd)
	return cmd
}

type columnStyle int

const (
	textColumn   columnStyle = iota
	numberColumn             // Aligned to the right.
	rareColumn               // A number column that a table leaves out if it is all zeros. CSV always has it.
)

// column is one column of a table or a CSV file whose rows are Ts.
type column[T any] struct {
	heading string
	style   columnStyle
	cell    func(T) string
}

// printFigures prints the whole of a list of takings or stock, as JSON, CSV or a table.
func printFigures[T any](cmd *cobra.Command, client *apiclient.Client, o shopOptions, list apiclient.List, columns []column[T]) error {
	list.Query.Set("account", o.account)
	list.Query.Set("branch", o.branch)
	page, err := client.Collect(cmd.Context(), list, "", 0)
	if err != nil {
		return err
	}
	if page.Partial {
		fmt.Fprintln(cmd.ErrOrStderr(), "These figures are partial: the service is still counting records from before its upgrade.")
	}
	if o.json {
		_, err := cmd.OutOrStdout().Write(page.Reply(list))
		return err
	}
	lines, err := apiclient.Decode[T](page)
	if err != nil {
		return err
	}
	if o.csv {
		return writeColumnsAsCSV(cmd.OutOrStdout(), columns, lines)
	}
	return printColumns(cmd.OutOrStdout(), columns, lines)
}

func writeColumnsAsCSV[T any](w io.Writer, columns []column[T], lines []T) error {
	headings := make([]string, len(columns))
	for i, c := range columns {
		headings[i] = c.heading
	}
	table := spreadsheet.NewWriter(w, headings...)
	for _, line := range lines {
		cells := make([]spreadsheet.Cell, len(columns))
		for i, c := range columns {
			if c.style == textColumn {
				cells[i] = spreadsheet.Text(c.cell(line))
			} else {
				cells[i] = spreadsheet.Decimal(c.cell(line))
			}
		}
		table.Row(cells...)
	}
	return table.Flush()
}

func printColumns[T any](w io.Writer, columns []column[T], lines []T) error {
	rows := make([][]string, 1+len(lines))
	for _, c := range columns {
		if c.style == rareColumn && !slices.ContainsFunc(lines, func(line T) bool { return c.cell(line) != "0" }) {
			continue
		}
		cells := []string{strings.ToUpper(c.heading)}
		for _, line := range lines {
			cells = append(cells, cmp.Or(c.cell(line), "-"))
		}
		width := 0
		if c.style != textColumn {
			width = len(slices.MaxFunc(cells, func(a, b string) int { return len(a) - len(b) }))
		}
		for i, cell := range cells {
			rows[i] = append(rows[i], fmt.Sprintf("%*s", width, cell))
		}
	}
	return printTable(w, rows)
}
