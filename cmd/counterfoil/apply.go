package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/cmd/internal/catalogfile"
)

func applyCommand() *cobra.Command {
	var (
		r      reading
		dryRun bool
	)
	cmd := r.attach(&cobra.Command{
		Use:   "apply FILE",
		Short: "Declare the kinds of record and the meters in a YAML or JSON file",
		Long: `Declare the kinds of record and the meters in a YAML or JSON file. It needs an admin's token.

All of the file is checked first. Nothing that it leaves out is removed.`,
		Example: "  counterfoil apply examples/shop.yaml --dry-run",
		Args:    cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, client *apiclient.Client, args []string) error {
		input, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer input.Close()
		file, err := catalogfile.Read(input)
		var steps []catalogfile.Step
		if err == nil {
			steps, err = file.Plan(cmd.Context(), client)
		}
		if err != nil {
			return fmt.Errorf("%s is not applied: %w", args[0], err)
		}
		if !r.json {
			printSteps(cmd.OutOrStdout(), steps, dryRun)
		}
		if !dryRun {
			err = catalogfile.Apply(cmd.Context(), client, steps)
		}
		if err != nil || !r.json {
			return err
		}
		return printJSON(cmd.OutOrStdout(), struct {
			Steps   []catalogfile.Step `json:"steps"`
			Applied bool               `json:"applied"`
		}{steps, !dryRun})
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print what would change, and change nothing")
	return cmd
}

func printSteps(w io.Writer, steps []catalogfile.Step, dryRun bool) {
	changes, grouped := 0, false
	for _, step := range steps {
		if step.Action != catalogfile.Keep {
			fmt.Fprintln(w, step.Action, step.What, step.Name)
			changes, grouped = changes+1, grouped || len(step.By) > 0
		}
	}
	if grouped {
		fmt.Fprintln(w, "Do not group by personal data: a meter keeps its groups after a run is erased or expires.")
	}
	if changes == 0 {
		fmt.Fprintln(w, "Nothing changes.")
	} else if dryRun {
		fmt.Fprintln(w, "Nothing was changed, because of --dry-run.")
	}
}
