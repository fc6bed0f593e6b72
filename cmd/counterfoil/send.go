package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/outbox"
)

func sendCommand() *cobra.Command {
	var file outboxFile
	var job syncJob
	var in input
	cmd := &cobra.Command{
		Use:   "send INPUT",
		Short: "Queue the rows of a file and upload them",
		Long: "Do 'outbox add', then 'outbox sync'. The exit status is 3 if a row stays pending\n" +
			"or stuck; the message says why, and in which outbox file it is kept.\n\n" + inputHelp,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(in.resolve(cmd, args[0]), file.checkKind(in.kind), job.link.resolve()); err != nil {
				return err
			}
			var err error
			if file.owner, err = job.link.ownerForAdding(cmd.Context()); err != nil {
				return err
			}
			send := func(box *outbox.Outbox) error {
				if err := job.connect(box); err != nil {
					return err
				}
				taken, err := file.addInput(cmd, box, &in)
				if err != nil {
					return err
				}
				job.taken = &taken
				return job.run(cmd, file.path)
			}
			if file.path != "" {
				return file.use(createIfMissing, send)
			}
			job.link.noReports = true // A file made for one command is no device.
			return file.useScratch(send)
		},
	}
	cmd.Flags().StringVar(&file.path, "db", "", "the outbox `file` (default: a new one, removed once every row is sent)")
	file.addImportFlag(cmd)
	job.addFlags(cmd)
	in.addFlags(cmd)
	return cmd
}

// useScratch works on a new outbox, and removes it only if it is known to
// hold nothing unsent.
func (f *outboxFile) useScratch(work func(*outbox.Outbox) error) error {
	dir, err := makeScratchDir()
	if err != nil {
		return fmt.Errorf("make an outbox: %w; name one with --db", err)
	}
	f.path = filepath.Join(dir, "outbox.db")
	keep := false
	err = f.use(createIfMissing, func(box *outbox.Outbox) error {
		err := work(box)
		counts, countErr := box.Counts(context.Background())
		keep = countErr != nil || counts.Pending+counts.Stuck > 0
		return err
	})
	if keep {
		return err
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// makeScratchDir prefers a folder that no restart or cleaner empties: rows
// that came through a pipe may exist nowhere else.
func makeScratchDir() (string, error) {
	parent, err := os.UserConfigDir()
	parent = filepath.Join(parent, "counterfoil")
	if err == nil && os.MkdirAll(parent, 0o700) == nil {
		return os.MkdirTemp(parent, "send-")
	}
	return os.MkdirTemp("", "counterfoil-send-")
}
