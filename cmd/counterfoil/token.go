package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const defaultTokenLife = 24 * time.Hour

type tokenReply struct {
	Token     string `json:"token"`
	ExpiresAt string `json:"expiresAt"`
}

func tokenCommand() *cobra.Command {
	var (
		holder auth.Principal
		role   string
		dir    datadir.Dir
		life   time.Duration
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:     "token --account A",
		Short:   "Print a token",
		Long:    "Print an HS256 token, signed with COUNTERFOIL_JWT_SECRET or else with the secret that serve keeps in its data folder.",
		Example: "  export COUNTERFOIL_TOKEN=$(counterfoil token --account acme --role owner)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if holder.Role, err = auth.ParseRole(role); err != nil {
				return usageError(err)
			}
			if holder.Account == "" && !holder.SeesAll() {
				return usageError(fmt.Errorf("role %s needs --account", role))
			}
			if life <= 0 {
				return usageError(errors.New("--ttl must be positive, such as 720h"))
			}
			trust, err := signingTrust(dir)
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("no secret to sign with: set COUNTERFOIL_JWT_SECRET, or give --data the folder of a server that has run (%w)", err)
			} else if err != nil {
				return err
			}
			holder.Subject = cmp.Or(holder.Subject, holder.Account, role)
			expires := time.Now().Add(life).Truncate(time.Second)
			token, err := trust.Sign(holder, expires)
			if err != nil {
				return usageError(err)
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), tokenReply{token, wire.FormatTime(expires)})
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&holder.Account, "account", "", "the account; optional for an auditor or an admin")
	flags.StringVar(&holder.Branch, "branch", "", "the branch, for a till")
	flags.StringVar(&holder.Subject, "subject", "", "who holds it, as records, voids and blocks name it (default the account)")
	flags.StringVar(&role, "role", string(auth.Device), "device, owner, auditor or admin")
	flags.DurationVar(&life, "ttl", defaultTokenLife, "how long it is valid")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	addDataFlag(cmd, &dir)
	return cmd
}

// signingTrust reads what to sign with. The folder's secret stands in for COUNTERFOIL_JWT_SECRET.
func signingTrust(dir datadir.Dir) (auth.Config, error) {
	trust, err := auth.FromEnv(os.Getenv)
	if err != nil || os.Getenv("COUNTERFOIL_JWT_SECRET") != "" {
		return trust, err
	}
	secret, err := dir.Secret()
	trust.Secrets = []string{secret}
	return trust, err
}
