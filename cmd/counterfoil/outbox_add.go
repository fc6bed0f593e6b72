package main

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/rowfile"
	"github.com/counterfoil/counterfoil/outbox"
)

const inputHelp = `The input holds JSON objects one after another, a JSON array, or a request body.
"-" is standard input, and a name that ends in .gz is inflated. If any row is
unreadable, nothing is queued. Adding the same row again changes nothing.`

var inputShapes = map[outbox.Kind]rowfile.Shape{
	outbox.Event:         {List: "events", ID: "id", OtherLists: []string{"sales", "movements"}},
	outbox.Sale:          {List: "sales", ID: "local_id", OtherLists: []string{"events", "movements"}},
	outbox.StockMovement: {List: "movements", ID: "local_id", OtherLists: []string{"events", "sales"}},
}

func outboxAddCommand() *cobra.Command {
	var file outboxFile
	var link uplink
	var out outboxOutput
	kind := outbox.Event
	cmd := &cobra.Command{
		Use:   "add --db FILE INPUT",
		Short: "Queue the rows of a file",
		Long:  "Queue the rows of a file. If there is a token, the outbox must be its owner's.\n\n" + inputHelp,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := cmp.Or(file.checkKind(kind), link.resolveIfGiven())
			if err == nil {
				file.owner, err = link.ownerForAdding(cmd.Context())
			}
			if err != nil {
				return err
			}
			return file.use(createIfMissing, func(box *outbox.Outbox) error {
				added, err := file.addInput(cmd, box, kind, args[0])
				if err != nil {
					return err
				}
				return out.changed(cmd, "added", added)
			})
		},
	}
	file.addFlags(cmd)
	file.addImportFlag(cmd)
	link.addTokenFlags(cmd)
	out.addFlags(cmd)
	addRowKindFlag(cmd, &kind, "what the rows are")
	return cmd
}

func (f *outboxFile) addImportFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.imported, "imported", false,
		"the events are history from another system: not billed by month received, and no webhooks; needs an admin's token and an outbox of its own")
}

func (f *outboxFile) checkKind(kind outbox.Kind) error {
	if f.imported && kind != outbox.Event {
		return usageError(errors.New("--imported is for events; send sales and stock movements without it"))
	}
	return nil
}

func (f *outboxFile) addInput(cmd *cobra.Command, box *outbox.Outbox, kind outbox.Kind, name string) (added int, err error) {
	if box.IsImport() && !f.imported {
		return 0, fmt.Errorf("%s holds an import; add to it with --imported, or give these rows another file; nothing was queued", printable(f.path))
	}
	err = readRows(cmd, kind, name, func(rows *rowfile.Reader) error {
		added, err = box.AddAll(cmd.Context(), kind, rows.Rows())
		return err
	})
	if errors.Is(err, outbox.ErrUnreadable) && !cmd.Flags().Changed("kind") {
		err = fmt.Errorf("%w (sales and stock movements need --kind)", err)
	}
	if err != nil {
		return 0, fmt.Errorf("%w; nothing was queued", err)
	}
	return added, nil
}

// readRows opens an input, and names the file and line at which work fails.
func readRows(cmd *cobra.Command, kind outbox.Kind, name string, work func(*rowfile.Reader) error) error {
	source, label := cmd.InOrStdin(), "standard input"
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		source, label = file, printable(name)
	}
	if mayPause(source) {
		spooled, err := os.CreateTemp("", "counterfoil-input-")
		if err != nil {
			return fmt.Errorf("copy %s: %w", label, err)
		}
		defer func() { _, _ = spooled.Close(), os.Remove(spooled.Name()) }()
		if err := spool(cmd.Context(), spooled, source); err != nil {
			return fmt.Errorf("read %s: %w", label, err)
		}
		source = spooled
	}
	if strings.EqualFold(filepath.Ext(name), ".gz") {
		inflated, err := gzip.NewReader(source)
		if err != nil {
			return fmt.Errorf("inflate %s: %w", label, err)
		}
		source = inflated
	}
	rows := rowfile.NewReader(source, inputShapes[kind])
	if err := work(rows); err != nil {
		return fmt.Errorf("%s:%d: %w", label, rows.Line(), err)
	}
	if rows.Count() == 0 { // A failed export looks like this.
		warn(cmd, "%s holds no rows", label)
	}
	return nil
}

// mayPause tells a pipe or a keyboard from a file. Waiting on one with the
// outbox locked would hold up every other process that uses it.
func mayPause(source io.Reader) bool {
	file, ok := source.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || !info.Mode().IsRegular() && !info.IsDir()
}

// spool gives up on Ctrl-C, which does not interrupt a read.
func spool(ctx context.Context, to *os.File, from io.Reader) error {
	done := make(chan error, 1)
	go func() {
		_, copyErr := io.Copy(to, from)
		_, seekErr := to.Seek(0, io.SeekStart)
		done <- errors.Join(copyErr, seekErr)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
