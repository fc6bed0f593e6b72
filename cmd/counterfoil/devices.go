package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/devices"
)

var deviceHeading = []string{"ACCOUNT", "BRANCH", "NAME", "ID", "STATE", "PENDING", "STUCK", "OLDEST UNSENT", "SEEN", "CLOCK", "APP", "SUB", "REASONS"}

func deviceCells(d devices.Device) []string {
	clock := ""
	if d.ClockSkewSeconds != nil {
		clock = fmt.Sprintf("%+ds", *d.ClockSkewSeconds)
	}
	reasons := make([]string, len(d.Reasons))
	for i, reason := range d.Reasons {
		reasons[i] = fmt.Sprintf("%d %s", reason.Count, reason.Code)
	}
	cells := []string{
		d.Account, d.Branch, d.Name, d.DeviceID, string(d.State), strconv.Itoa(d.Pending), strconv.Itoa(d.Stuck),
		d.OldestUnsentAt, d.SeenAt, clock, d.App, d.Subject, strings.Join(reasons, ", "),
	}
	for i, cell := range cells {
		cells[i] = cmp.Or(cell, "-")
	}
	return cells
}

func devicesCommand() *cobra.Command {
	var (
		r               reading
		part            listing
		account, branch string
		state           devices.State
		allAccounts     bool
	)
	cmd := r.attach(&cobra.Command{
		Use:     "devices",
		Short:   "List devices by their last report",
		Example: "  counterfoil devices --state stuck\n  counterfoil devices --all-accounts",
	}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
		list := apiclient.List{Path: "/v1/devices", Field: "devices", Query: url.Values{"account": {account}, "branch": {branch}, "state": {string(state)}}}
		if allAccounts {
			if state != "" && state != devices.Stuck {
				return usageError(errors.New("--all-accounts lists only stuck devices; for another state, name an --account"))
			}
			list.Path, list.Query = "/v1/accounts/devices", url.Values{"state": {string(devices.Stuck)}}
		}
		return printList(cmd, client, list, part, r.json, deviceHeading, deviceCells)
	})
	addAccountFlag(cmd, &account)
	cmd.Flags().StringVar(&branch, "branch", "", "only this branch's devices")
	cmd.Flags().Var(oneOf[devices.State]{&state, []devices.State{devices.Stuck, devices.Silent, devices.OK}}, "state", "only devices in this state")
	cmd.Flags().BoolVar(&allAccounts, "all-accounts", false, "list the stuck devices of every account, for auditors and admins")
	cmd.MarkFlagsMutuallyExclusive("all-accounts", "account")
	cmd.MarkFlagsMutuallyExclusive("all-accounts", "branch")
	part.addFlags(cmd)
	return cmd
}
