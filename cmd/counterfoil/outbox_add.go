package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/rowfile"
	"github.com/counterfoil/counterfoil/outbox"
)

func outboxAddCommand() *cobra.Command {
	var file outboxFile
	var in input
	var link uplink
	var out outboxOutput
	cmd := &cobra.Command{
		Use:   "add --db FILE INPUT",
		Short: "Queue the rows of a file",
		Long:  "Queue the rows of a file. If there is a token, the outbox must be its owner's.\n\n" + inputHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := cmp.Or(in.resolve(cmd, args[0]), file.checkKind(in.kind), link.resolveIfGiven())
			if err == nil {
				file.owner, err = link.ownerForAdding(cmd.Context())
			}
			if err != nil {
				return err
			}
			return file.use(createIfMissing, func(box *outbox.Outbox) error {
				taken, err := file.addInput(cmd, box, &in)
				if err != nil {
					return err
				}
				if taken.Repeated > 0 && !out.json {
					fmt.Fprintf(cmd.OutOrStdout(), "%d read, %d repeated\n", taken.Read, taken.Repeated)
				}
				return out.changed(cmd, "added", taken.Read-taken.Repeated)
			})
		},
	}
	file.addFlags(cmd)
	file.addImportFlag(cmd)
	in.addFlags(cmd)
	link.addTokenFlags(cmd)
	out.addFlags(cmd)
	return cmd
}

func (f *outboxFile) addImportFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.imported, "imported", false,
		"the events are history from another system: not billed by month received, and no webhooks; needs an admin's token and an outbox of its own")
}

func (f *outboxFile) checkKind(kind outbox.Kind) error {
	if f.imported && kind != outbox.Event {
		return usageError(errors.New("--imported is for events; send records without it"))
	}
	return nil
}

// intake is what became of an input's rows.
type intake struct {
	Read int `json:"read"`
	// Repeated counts those that the outbox already had, from this input or an earlier one.
	Repeated int `json:"repeated"`
}

func (f *outboxFile) addInput(cmd *cobra.Command, box *outbox.Outbox, in *input) (taken intake, err error) {
	if box.IsImport() && !f.imported {
		return taken, fmt.Errorf("%s holds an import; add to it with --imported, or give these rows another file; nothing was queued", printable(f.path))
	}
	err = in.read(cmd, func(rows rowfile.Source) error {
		added, err := box.AddAll(cmd.Context(), in.kind, rows.Rows())
		taken = intake{Read: rows.Count(), Repeated: rows.Count() - added}
		return err
	})
	if errors.Is(err, outbox.ErrUnreadable) && !cmd.Flags().Changed("kind") {
		err = fmt.Errorf("%w (sales and other records need --kind)", err)
	}
	if err != nil {
		return intake{}, fmt.Errorf("%w; nothing was queued", err)
	}
	return taken, nil
}
