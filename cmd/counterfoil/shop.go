package main

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/meter/period"
)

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
		o              figureOptions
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
	addDayFlags(cmd, &from, &to, &zone)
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
		o               figureOptions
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
