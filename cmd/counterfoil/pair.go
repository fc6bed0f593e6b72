package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/access"
)

func pairCommand() *cobra.Command {
	var (
		r               reading
		account, branch string
		body            struct {
			Name string `json:"name"`
		}
	)
	cmd := r.attach(&cobra.Command{
		Use:     "pair",
		Short:   "Make a code that pairs one device",
		Long:    "Make a code that pairs one device within 15 minutes. It needs an owner's token.",
		Example: "  counterfoil pair --branch north --name till-2",
	}, func(cmd *cobra.Command, client *apiclient.Client, _ []string) error {
		reply, err := postJSON(cmd, client, "/v1/pairings", url.Values{"account": {account}, "branch": {branch}}, body)
		var code access.Code
		if err == nil {
			err = json.Unmarshal(reply, &code)
		}
		if err != nil {
			return err
		}
		if r.json {
			return printJSON(cmd.OutOrStdout(), code)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "This code pairs one device with %s, as %s, until %s:\n",
			describeOwner(code.Account, code.Branch), printable(code.Subject), printable(code.ExpiresAt))
		_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(code.Code))
		return err
	})
	addAccountFlag(cmd, &account)
	cmd.Flags().StringVar(&branch, "branch", "", "the device's branch (default the token's)")
	cmd.Flags().StringVar(&body.Name, "name", "", "what to call the device, such as till-2")
	return cmd
}

func describeOwner(account, branch string) string {
	if branch == "" {
		return fmt.Sprintf("account %q and no branch", account)
	}
	return fmt.Sprintf("branch %q of account %q", branch, account)
}

func postJSON[T any](cmd *cobra.Command, client *apiclient.Client, path string, query url.Values, value T) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return client.Do(cmd.Context(), apiclient.Request{Method: http.MethodPost, Path: path, Query: query, Body: body})
}
