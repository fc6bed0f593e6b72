package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// serverTrust reads whose tokens a server trusts: its settings say, within what its folder allows.
func serverTrust(dir datadir.Dir) (auth.Config, error) {
	trust, err := auth.FromEnv(os.Getenv)
	if err != nil {
		return trust, err
	}
	trust.Secrets = nil
	trust.ReadSecrets, err = dir.AdoptSecrets(datadir.GivenSecrets{
		Current: os.Getenv("COUNTERFOIL_JWT_SECRET"), Previous: os.Getenv("COUNTERFOIL_JWT_PREVIOUS_SECRET"),
	})
	return trust, err
}

func consoleClientSecret(context.Context) (string, error) {
	return strings.TrimSpace(os.Getenv("COUNTERFOIL_CONSOLE_CLIENT_SECRET")), nil
}

func secretCommand() *cobra.Command {
	var withdraw bool
	rotate := secretChange(&cobra.Command{
		Use:   "rotate",
		Short: "Sign with a new secret from now on",
		Long: `Sign with a new secret from now on. A running server needs no restart.

Tokens of the earlier secrets go on working, and each paired device that is online
moves to the new one within a week. Then run "counterfoil secret withdraw".`,
	}, "A new secret signs from now on.\n", func(dir datadir.Dir) (datadir.EarlierSecrets, error) { return dir.RotateSecret(withdraw) })
	rotate.Flags().BoolVar(&withdraw, "withdraw", false, "stop the earlier secrets at once, as after a leak; every device must then be paired again")

	group := &cobra.Command{Use: "secret", Short: "Change the secret that serve signs tokens with"}
	group.AddCommand(rotate, secretChange(&cobra.Command{Use: "withdraw", Short: "Stop trusting the earlier secrets, for good"}, "", datadir.Dir.WithdrawSecrets))
	return group
}

// secretChange makes cmd change a folder's secrets, and say how they then stand.
func secretChange(cmd *cobra.Command, done string, change func(datadir.Dir) (datadir.EarlierSecrets, error)) *cobra.Command {
	var (
		dir    datadir.Dir
		asJSON bool
	)
	addDataFlag(cmd, &dir)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmp.Or(dir.Check(), dir.CheckUser()); err != nil {
			return err
		}
		earlier, err := change(dir)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(cmd.OutOrStdout(), earlier)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), done, describeEarlier(earlier))
		return err
	}
	return cmd
}

func describeEarlier(earlier datadir.EarlierSecrets) string {
	text := "No earlier secret is trusted. A device that still has a token of one must be paired again; it keeps its rows.\n"
	unset := "unset that"
	if earlier.Trusted > 0 {
		text = fmt.Sprintf("Earlier secrets still trusted: %d. Paired devices move to the new one within a week online.\n"+
			"Then stop the earlier ones with: counterfoil secret withdraw\n", earlier.Trusted)
		unset = "move its value to COUNTERFOIL_JWT_PREVIOUS_SECRET"
	}
	if earlier.WasGiven {
		text += "The last secret came from COUNTERFOIL_JWT_SECRET. Before serve next starts, " + unset + ".\n"
	}
	return text
}
