package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/counterfoil/counterfoil/outbox"
)

// outboxFile is the file that a command works on.
type outboxFile struct {
	path     string
	owner    owner // Whose the command's token is.
	imported bool  // The command adds events for the import route.
}

func (f *outboxFile) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "db", "", "the outbox `file` (required)")
}

type whenMissing bool

const (
	createIfMissing whenMissing = true
	// failIfMissing keeps a mistyped name from passing for an empty queue.
	failIfMissing whenMissing = false
)

func (f *outboxFile) use(missing whenMissing, work func(*outbox.Outbox) error) error {
	if err := f.check(missing); err != nil {
		return err
	}
	box, err := f.open()
	if err == nil {
		err = errors.Join(work(box), box.Close())
	}
	if errors.Is(err, outbox.ErrDamaged) {
		return fmt.Errorf("%w\nRows in it may be neither sent nor counted. Rescue what can be read: counterfoil outbox salvage --db %s", err, shellWord(f.path))
	}
	return err
}

func (f *outboxFile) open() (*outbox.Outbox, error) {
	box, err := outbox.Open(f.path, outbox.Options{Owner: cmp.Or(f.owner.tag, outbox.FirstToSignIn), Import: f.imported})
	switch {
	case !errors.Is(err, outbox.ErrWrongOwner):
		return box, err
	case f.owner.adds:
		return nil, fmt.Errorf("%s belongs to another account or branch than the token; give each its own --db; nothing was queued", printable(f.path))
	}
	// The service refuses the token for these rows, which then show as locked.
	return outbox.Open(f.path, outbox.Options{Owner: outbox.FirstToSignIn})
}

func (f *outboxFile) check(missing whenMissing) error {
	if f.path == "" {
		return usageError(errors.New("no outbox file: give --db"))
	}
	if _, err := os.Stat(f.path); missing == failIfMissing && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no outbox at %q; 'counterfoil outbox add' makes one", f.path)
	}
	return nil
}

// oneOf is a flag with a fixed set of values.
type oneOf[T ~string] struct {
	value   *T
	allowed []T
}

func (o oneOf[T]) String() string { return string(*o.value) }

func (o oneOf[T]) Type() string {
	names := make([]string, len(o.allowed))
	for i, name := range o.allowed {
		names[i] = string(name)
	}
	return strings.Join(names, "|")
}

func (o oneOf[T]) Set(text string) error {
	if !slices.Contains(o.allowed, T(text)) {
		return fmt.Errorf("use one of %s", o.Type())
	}
	*o.value = T(text)
	return nil
}

// kindFlag is the name of any kind of row.
type kindFlag struct{ kind *outbox.Kind }

func (f kindFlag) String() string { return string(*f.kind) }
func (f kindFlag) Type() string   { return "kind" }

func (f kindFlag) Set(text string) error {
	*f.kind = outbox.Kind(text)
	return f.kind.Check()
}

func addRowKindFlag(cmd *cobra.Command, kind *outbox.Kind, usage string) {
	cmd.Flags().Var(kindFlag{kind}, "kind", usage)
}

// rowChoice narrows an id down to one row.
type rowChoice struct {
	kind  outbox.Kind
	runID string
}

func (c *rowChoice) addFlags(cmd *cobra.Command) {
	addRowKindFlag(cmd, &c.kind, "the row's kind, if several rows have its id")
	cmd.Flags().StringVar(&c.runID, "run", "", "the row's run, if several rows have its id")
}

func (c *rowChoice) find(ctx context.Context, box *outbox.Outbox, id string) (outbox.Row, error) {
	rows, err := box.Find(ctx, id)
	if err != nil {
		return outbox.Row{}, err
	}
	rows = slices.DeleteFunc(rows, func(row outbox.Row) bool {
		return c.kind != "" && row.Kind != c.kind || c.runID != "" && row.RunID != c.runID
	})
	switch len(rows) {
	case 0:
		return outbox.Row{}, fmt.Errorf("row %q is %w", id, outbox.ErrNotFound)
	case 1:
		return rows[0], nil
	}
	return outbox.Row{}, fmt.Errorf("%d rows have the id %q; choose one with --kind or --run", len(rows), id)
}

// outboxOutput prints a command's result for people or for programs.
type outboxOutput struct{ json bool }

func (o *outboxOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print JSON")
}

// wantsTable is for the commands whose JSON is their documented output: only
// a person at a terminal gets anything else.
func (o *outboxOutput) wantsTable(cmd *cobra.Command) bool {
	return !o.json && writesToTerminal(cmd.OutOrStdout())
}

// changed reports how many rows a command changed.
func (o *outboxOutput) changed(cmd *cobra.Command, verb string, rows int) error {
	if o.json {
		return printJSON(cmd.OutOrStdout(), map[string]int{verb: rows})
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s %s\n", verb, countOfRows(rows))
	return err
}

// warn tells a person something that a command's result leaves out. It goes to
// standard error, so that the output which programs read keeps its shape.
func warn(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintf(cmd.ErrOrStderr(), "counterfoil: warning: "+format+"\n", args...)
}

func countOfRows(n int) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}

func writesToTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
