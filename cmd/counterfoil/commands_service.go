package main

import "github.com/spf13/cobra"

// serviceCommands run the service or read from it.
func serviceCommands() []*cobra.Command {
	return []*cobra.Command{
		serveCommand(), tokenCommand(), secretCommand(), pairCommand(), blocksCommand(), janitorCommand(), rebuildCommand(),
		backupCommand(), restoreCommand(),
		runsCommand(), usageCommand(), takingsCommand(), stockCommand(), meterCommand(), applyCommand(),
		reviewCommand(), devicesCommand(), exportCommand(), doctorCommand(),
	}
}
