package fifo

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	batchEntries = 10                             // SendMessageBatch's limit.
	maxSenders   = wire.MaxEntries / batchEntries // The largest upload still takes one round trip.
	maxSends     = 3                              // The SDK does not retry entries that fail under HTTP 200.
)

// mergeWindow is how long the wake-ups of one run become one message.
const mergeWindow = 4 * time.Second

// Waker implements store.Waker. The queue delays a message past the end of its
// mergeWindow, so the derive that it starts finds the events of them all.
type Waker struct {
	client *sqs.Client
	queue  *string
	now    func() time.Time
}

// NewWaker sends to the FIFO queue at queueURL, which must delay messages by more than mergeWindow.
func NewWaker(client *sqs.Client, queueURL string, now func() time.Time) *Waker {
	return &Waker{client: client, queue: &queueURL, now: now}
}

// Wake sends one message a run. A batch that fails does not stop the others.
func (w *Waker) Wake(ctx context.Context, runs []store.Run) error {
	var senders errgroup.Group
	senders.SetLimit(maxSenders)
	for batch := range slices.Chunk(runs, batchEntries) {
		senders.Go(func() error {
			if err := w.send(ctx, batch); err != nil {
				return fmt.Errorf("wake %d runs from %v: %w", len(batch), batch[0], err)
			}
			return nil
		})
	}
	return senders.Wait()
}

func (w *Waker) send(ctx context.Context, runs []store.Run) error {
	window := strconv.FormatInt(w.now().Truncate(mergeWindow).Unix(), 10)
	entries := make([]types.SendMessageBatchRequestEntry, len(runs))
	for i, run := range runs {
		entries[i] = types.SendMessageBatchRequestEntry{
			Id:                     new(strconv.Itoa(i)),
			MessageBody:            new(encodePointer(run)),
			MessageGroupId:         new(group(run)),
			MessageDeduplicationId: new(group(run) + window), // The queue drops a repeat.
		}
	}
	for sends := 1; ; sends++ {
		out, err := w.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: w.queue, Entries: entries})
		if err != nil || len(out.Failed) == 0 {
			return err
		}
		if sends == maxSends {
			first := out.Failed[0]
			return fmt.Errorf("SQS refused %d of them: %s: %s", len(out.Failed), aws.ToString(first.Code), aws.ToString(first.Message))
		}
		entries = slices.DeleteFunc(entries, func(entry types.SendMessageBatchRequestEntry) bool {
			return !slices.ContainsFunc(out.Failed, func(failed types.BatchResultErrorEntry) bool {
				return aws.ToString(failed.Id) == *entry.Id
			})
		})
	}
}
