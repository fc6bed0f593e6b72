package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/outbox"
)

func outboxPairCommand() *cobra.Command {
	var (
		file   outboxFile
		link   uplink
		output outboxOutput
	)
	cmd := &cobra.Command{
		Use:   "pair CODE --db FILE --token-file FILE",
		Short: "Get this device's token for a pairing code",
		Long: `Get this device's token for a code from "counterfoil pair" or the console, and keep it in
--token-file. The other commands then take the same --token-file, and renew the token in it.

If the reply is lost, run it again with the same code and --db.`,
		Args: cobra.MinimumNArgs(1), // A code may be typed with spaces.
		RunE: func(cmd *cobra.Command, args []string) error {
			if link.tokenFile == "" {
				return usageError(errors.New("no file for the token: give --token-file"))
			}
			if _ = link.remote.resolve(); link.url == "" { // It needs no token.
				return link.remote.resolve()
			}
			opts := link.options()
			err := file.use(createIfMissing, func(box *outbox.Outbox) (err error) {
				opts.DeviceID, err = box.DeviceID(cmd.Context())
				return err
			})
			if err != nil {
				return err
			}
			paired, err := outbox.Pair(cmd.Context(), opts, strings.Join(args, ""), ownersTokenFile{outbox.TokenFile(link.tokenFile), file.path})
			if err != nil {
				return adviseOnHTTP(err)
			}
			if output.json {
				return printJSON(cmd.OutOrStdout(), paired)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "paired with %s, as %s\n", describeOwner(paired.Account, paired.Branch), printable(paired.Subject))
			return err
		},
	}
	file.addFlags(cmd)
	link.addTokenFlags(cmd)
	output.addFlags(cmd)
	_ = cmd.Flags().MarkHidden("token") // The flag exists.
	return cmd
}

// ownersTokenFile takes only a token that can send the rows of an outbox, which becomes that token's owner's.
type ownersTokenFile struct {
	outbox.TokenFile
	outboxPath string
}

func (f ownersTokenFile) Save(ctx context.Context, token string) error {
	owner, err := outbox.OwnerOfToken(token)
	if err != nil {
		return err
	}
	box, err := outbox.Open(f.outboxPath, outbox.Options{Owner: owner})
	if errors.Is(err, outbox.ErrWrongOwner) {
		return fmt.Errorf("%s belongs to another account or branch than the code; it is unchanged, but the code is used up; get a code for its own, or a new one for another --db", printable(f.outboxPath))
	} else if err != nil {
		return err
	}
	return errors.Join(box.Close(), f.TokenFile.Save(ctx, token))
}
