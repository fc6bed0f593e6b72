package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/row/spreadsheet"
)

// figureOptions holds the flags that takings, stock and meter share.
type figureOptions struct {
	reading
	account, branch string
	csv             bool
}

func (o *figureOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.branch, "branch", "", "one branch (default every branch, whatever the token's is)")
	cmd.Flags().BoolVar(&o.csv, "csv", false, "print CSV")
	addAccountFlag(cmd, &o.account)
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
}

func addDayFlags(cmd *cobra.Command, from, to, zone *string) {
	cmd.Flags().StringVar(from, "from", "", "the first day, as YYYY-MM-DD")
	cmd.Flags().StringVar(to, "to", "", "the last day, included")
	cmd.Flags().StringVar(zone, "tz", "", "the time zone of the days, such as Asia/Bangkok (default UTC)")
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

// printFigures prints the whole of a list of figures, as JSON, CSV or a table.
func printFigures[T any](cmd *cobra.Command, client *apiclient.Client, o figureOptions, list apiclient.List, columns []column[T]) error {
	list.Query.Set("account", o.account)
	list.Query.Set("branch", o.branch)
	page, err := client.Collect(cmd.Context(), list, "", 0)
	if err != nil {
		return err
	}
	if page.Partial {
		fmt.Fprintln(cmd.ErrOrStderr(), "These figures are partial: the service is still counting what it held before.")
	}
	if page.Overflow {
		fmt.Fprintln(cmd.ErrOrStderr(), "Some of these figures are past the limit on groups or unique values.")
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
