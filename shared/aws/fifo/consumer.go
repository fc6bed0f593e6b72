package fifo

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/counterfoil/counterfoil/shared/store"
)

// replyReserve is kept back from the invocation's deadline. A function that
// times out reports nothing, and its finished messages come again too.
const replyReserve = 2 * time.Second

// Deriver brings distinct runs up to date, and returns one error or nil for each.
type Deriver interface {
	Derive(ctx context.Context, runs []store.Run) []error
}

// Consumer handles the batches that Lambda reads from the queue.
type Consumer struct {
	Deriver Deriver
	Log     *slog.Logger
}

// Handle derives a batch's runs in one call, so that their usage writes merge.
// It reports each failed message and the later ones of its group, and no others.
func (c Consumer) Handle(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyReserve))
		defer cancel()
	}

	var runs []store.Run
	named := make([]store.Run, len(batch.Records))
	unreadable := make([]error, len(batch.Records))
	for i, message := range batch.Records {
		named[i], unreadable[i] = decodePointer(message.Body)
		if unreadable[i] == nil && !slices.Contains(runs, named[i]) {
			runs = append(runs, named[i])
		}
	}
	results := c.Deriver.Derive(ctx, runs)

	reply := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	failedGroups := map[string]bool{}
	for i, message := range batch.Records {
		group, err := message.Attributes["MessageGroupId"], unreadable[i]
		if err == nil {
			err = results[slices.Index(runs, named[i])]
		}
		if err != nil && !failedGroups[group] {
			failedGroups[group] = true
			c.Log.ErrorContext(ctx, "derive failed", "messageId", message.MessageId,
				"account", named[i].Account, "runId", named[i].ID, "error", err)
		}
		if failedGroups[group] {
			reply.BatchItemFailures = append(reply.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
		}
	}
	return reply, nil
}
