package main

import "github.com/spf13/cobra"

// deviceCommands work on an outbox file.
func deviceCommands() []*cobra.Command {
	group := &cobra.Command{Use: "outbox", Short: "Queue rows in an outbox file, upload them, and settle what is stuck"}
	group.AddCommand(
		outboxPairCommand(),
		outboxAddCommand(),
		outboxSyncCommand(),
		outboxStatusCommand(),
		outboxListCommand(),
		outboxHistoryCommand(),
		outboxRetryCommand(),
		outboxAmendCommand(),
		outboxMarkSentCommand(),
		outboxDiscardCommand(),
		outboxResendCommand(),
		outboxPruneCommand(),
		outboxSalvageCommand(),
		outboxNewIDCommand(),
		outboxUICommand(),
	)
	return []*cobra.Command{sendCommand(), group}
}
