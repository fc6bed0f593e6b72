package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const shownPayloadChars = 100

func runsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs", Short: "Read an account's runs"}
	cmd.AddCommand(runsListCommand(), runsShowCommand())
	return cmd
}

func runsListCommand() *cobra.Command {
	var (
		r                           reading
		part                        listing
		account, workflow, from, to string
		status                      wire.Status
	)
	cmd := r.attach(&cobra.Command{Use: "list", Short: "List runs, latest start first"},
		func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
			list := apiclient.List{Path: "/v1/runs", Field: "runs", Query: url.Values{
				"account": {account}, "status": {string(status)}, "workflowId": {workflow}, "from": {from}, "to": {to},
			}}
			heading := []string{"RUN", "WORKFLOW", "STATUS", "STARTED", "EVENTS", "MISSING"}
			return printList(cmd, client, list, part, r.json, heading, func(run summary.Summary) []string {
				return []string{run.RunID, cmp.Or(run.WorkflowID, "-"), string(run.Status), run.StartedAt, fmt.Sprint(run.EventCount), spellGaps(run.Missing, 3)}
			})
		})
	flags := cmd.Flags()
	flags.Var(oneOf[wire.Status]{&status, []wire.Status{wire.Running, wire.Succeeded, wire.Failed, wire.Cancelled, wire.Finished}}, "status", "only runs with this status")
	flags.StringVar(&workflow, "workflow", "", "only runs of this workflow")
	flags.StringVar(&from, "from", "", "only runs that started at or after this `time`")
	flags.StringVar(&to, "to", "", "only runs that started at or before this `time`")
	part.addFlags(cmd)
	addAccountFlag(cmd, &account)
	return cmd
}

func spellGaps(gaps []wire.SeqRange, most int) string {
	var parts []string
	for _, gap := range gaps[:min(len(gaps), most)] {
		if gap[0] == gap[1] {
			parts = append(parts, fmt.Sprint(gap[0]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", gap[0], gap[1]))
		}
	}
	if len(gaps) > most {
		parts = append(parts, "...")
	}
	return cmp.Or(strings.Join(parts, ","), "-")
}

func runsShowCommand() *cobra.Command {
	var (
		r          reading
		part       listing
		account    string
		onlyEvents bool
	)
	cmd := r.attach(&cobra.Command{
		Use:   "show ID",
		Short: "Show a run's summary and its events",
		Long:  "Show a run's summary and its events. With --json it prints the summary, or with --events the events.",
		Args:  cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *apiclient.Client, args []string) error {
		path, scope := apiclient.RunPath(args[0]), url.Values{"account": {account}}
		if !onlyEvents {
			body, err := client.Get(cmd.Context(), path, scope)
			if err != nil {
				return err
			}
			var run summary.Summary
			if json.Unmarshal(body, &run) != nil || run.RunID != args[0] {
				return fmt.Errorf("GET %s: the reply is not that run's summary: %.200q", path, body)
			}
			if r.json {
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", bytes.TrimSpace(body))
				return err
			}
			if err := printTable(cmd.OutOrStdout(), summaryRows(run)); err != nil {
				return err
			}
		}
		events := apiclient.List{Path: path + "/events", Field: "events", Query: scope}
		return printList(cmd, client, events, part, r.json, []string{"SEQ", "TYPE", "TIME", "PAYLOAD"}, eventCells)
	})
	cmd.Flags().BoolVar(&onlyEvents, "events", false, "only the events, which can be read before there is a summary")
	part.addFlags(cmd)
	addAccountFlag(cmd, &account)
	return cmd
}

func summaryRows(run summary.Summary) [][]string {
	rows := [][]string{
		{"Run", run.RunID},
		{"Workflow", cmp.Or(run.WorkflowID, "-")},
		{"Status", string(run.Status)},
		{"Started", run.StartedAt},
		{"Finished", cmp.Or(run.FinishedAt, "-")},
		{"Events", fmt.Sprint(run.EventCount)},
		{"Missing", spellGaps(run.Missing, len(run.Missing))},
		{"Nodes", fmt.Sprintf("%d started, %d finished, %d failed", run.Nodes.Started, run.Nodes.Finished, run.Nodes.Failed)},
	}
	if failure := run.LastError; failure != nil {
		rows = append(rows, []string{"Last error", cmp.Or(failure.Error, "-")}, []string{"In node", cmp.Or(failure.NodeID, "-")})
	}
	if run.Erased {
		rows = append(rows, []string{"Payloads", "erased"})
	}
	return append(rows, nil)
}

func eventCells(event query.Event) []string {
	payload := fmt.Sprintf("%.*s", shownPayloadChars, []byte(event.Payload))
	switch {
	case event.Erased:
		payload = "(erased)"
	case event.Expired:
		payload = "(expired)"
	case len(payload) < len(event.Payload):
		payload += "..."
	}
	return []string{fmt.Sprint(event.Seq), event.Type, event.OccurredAt, payload}
}
