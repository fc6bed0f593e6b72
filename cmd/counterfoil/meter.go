package main

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/meter"
	"github.com/counterfoil/counterfoil/shared/meter/report"
)

type meterLine struct {
	Account, Period string
	Group           map[meter.Path]string
	Count, Skipped  int64
	Value           string
	Percentiles     struct{ P95, P99 string }
}

func meterCommand() *cobra.Command {
	var (
		o           figureOptions
		q           report.Question
		allAccounts bool
	)
	cmd := o.attach(&cobra.Command{
		Use:     "meter NAME",
		Short:   "Show a meter's figures",
		Example: "  counterfoil meter tokens --from 2026-03-17 --to 2026-04-16 --all-accounts --csv\n  counterfoil meter takings-by-payment --window day --tz Asia/Bangkok --day-start 04:00",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *apiclient.Client, args []string) error {
		list := apiclient.List{Path: "/meters/" + url.PathEscape(args[0]) + "/rows", Field: "rows", Query: url.Values{
			"from": {q.From}, "to": {q.To}, "tz": {q.Zone}, "dayStart": {q.DayStart}, "window": {q.Window}, "by": {q.By},
		}}
		if allAccounts {
			if list.Path = "/accounts" + list.Path; o.account != "" || o.branch != "" {
				return usageError(errors.New("--all-accounts takes no --account or --branch"))
			}
		}
		list.Path = "/v1" + list.Path
		meters, err := client.Meters(cmd.Context())
		if err != nil {
			return err
		}
		d, known := meters[args[0]]
		if !known {
			return fmt.Errorf("there is no meter %.100q; the declared ones are %q", args[0], slices.Sorted(maps.Keys(meters)))
		}
		query, err := q.Check(meter.New(0, args[0], d, nil))
		if err != nil {
			return usageError(err)
		}
		return printFigures(cmd, client, o, list, meterColumns(query, allAccounts))
	})
	flags := cmd.Flags()
	addDayFlags(cmd, &q.From, &q.To, &q.Zone)
	flags.StringVar(&q.DayStart, "day-start", "", "when a day begins, such as 04:00")
	flags.StringVar(&q.Window, "window", "", "hour, day, month or all (default all)")
	flags.StringVar(&q.By, "by", "", "some of the meter's `paths`, with commas between, or none (default all of them)")
	flags.BoolVar(&allAccounts, "all-accounts", false, "every account's rows; needs an auditor's token")
	o.addFlags(cmd)
	return cmd
}

func meterColumns(query report.Query, allAccounts bool) (columns []column[meterLine]) {
	add := func(heading string, style columnStyle, cell func(meterLine) string) {
		columns = append(columns, column[meterLine]{heading, style, cell})
	}
	if allAccounts {
		add("account", textColumn, func(l meterLine) string { return l.Account })
	}
	if query.Window != report.All {
		add("period", textColumn, func(l meterLine) string { return l.Period })
	}
	for _, path := range query.By {
		add(string(path), textColumn, func(l meterLine) string { return l.Group[path] })
	}
	add("count", numberColumn, func(l meterLine) string { return fmt.Sprint(l.Count) })
	add("value", numberColumn, func(l meterLine) string { return l.Value })
	if query.Meter.Aggregate == meter.Percentiles {
		add("p95", numberColumn, func(l meterLine) string { return l.Percentiles.P95 })
		add("p99", numberColumn, func(l meterLine) string { return l.Percentiles.P99 })
	}
	add("skipped", rareColumn, func(l meterLine) string { return fmt.Sprint(l.Skipped) })
	return columns
}
