package localaws

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/tools/samtemplate"
)

const idlePoll = 100 * time.Millisecond

// triggers lists the template's event sources of one type, each with its function.
func (s *Stack) triggers(eventType string) iter.Seq2[string, trigger] {
	return func(yield func(string, trigger) bool) {
		for id, function := range s.functions {
			for _, event := range function.Events {
				if event.Type == eventType && !yield(id, event.Properties) {
					return
				}
			}
		}
	}
}

// Drive polls the queues and keeps the schedules, as AWS would, until ctx ends.
func (s *Stack) Drive(ctx context.Context, invoker Invoker) error {
	all, ctx := errgroup.WithContext(ctx)
	for function, trigger := range s.triggers("SQS") {
		all.Go(func() error {
			return every(ctx, idlePoll, func() error { return s.drainQueue(ctx, invoker, function, trigger) })
		})
	}
	for function, trigger := range s.triggers("Schedule") {
		all.Go(func() error {
			var minutes int
			if _, err := fmt.Sscanf(trigger.Schedule, "rate(%d minute", &minutes); err != nil {
				return fmt.Errorf("schedule %q of %s: only a rate in minutes is supported locally", trigger.Schedule, function)
			}
			return every(ctx, time.Duration(minutes)*time.Minute, func() error {
				_, err := invoker.Invoke(ctx, function, []byte(`{"source":"aws.events","detail-type":"Scheduled Event","detail":{}}`))
				return err
			})
		})
	}
	return all.Wait()
}

func every(ctx context.Context, interval time.Duration, do func() error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
		if err := do(); err != nil && ctx.Err() == nil {
			slog.Error("a trigger failed", "error", err)
		}
	}
}

// Drain hands queued messages to their function until none is visible. Those
// that fail stay hidden for the queue's visibility timeout.
func (s *Stack) Drain(ctx context.Context, invoker Invoker) error {
	for function, trigger := range s.triggers("SQS") {
		if err := s.drainQueue(ctx, invoker, function, trigger); err != nil {
			return err
		}
	}
	return nil
}

// AwaitDelayed returns once the queue of wake-ups is holding no message back.
func (s *Stack) AwaitDelayed(ctx context.Context) error {
	const delayed = types.QueueAttributeNameApproximateNumberOfMessagesDelayed
	client, queue := sqs.NewFromConfig(s.As(Derive)), maps.Collect(s.triggers("SQS"))[Derive].queueURL()
	for ; ; time.Sleep(100 * time.Millisecond) {
		out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &queue, AttributeNames: []types.QueueAttributeName{delayed}})
		if err != nil || out.Attributes[string(delayed)] == "0" {
			return err
		}
	}
}

func (t trigger) queueURL() string {
	return samtemplate.QueueURL(t.Queue[strings.LastIndex(t.Queue, ":")+1:])
}

func (s *Stack) drainQueue(ctx context.Context, invoker Invoker, function string, source trigger) error {
	if function == Derive { // Its queue alone gets a message for each run uploaded.
		s.draining.Lock()
		defer s.draining.Unlock()
	}
	client := sqs.NewFromConfig(s.As(function)) // Lambda polls with the function's role.
	for delivered := true; delivered; {
		var err error
		if delivered, err = deliver(ctx, client, invoker, function, source); err != nil {
			return fmt.Errorf("deliver to %s: %w", function, err)
		}
	}
	return nil
}

func deliver(ctx context.Context, client *sqs.Client, invoker Invoker, function string, source trigger) (bool, error) {
	queue := source.queueURL()
	received, err := client.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl:                    &queue,
		MaxNumberOfMessages:         source.BatchSize,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	if err != nil || len(received.Messages) == 0 {
		return false, err
	}
	var batch events.SQSEvent
	for _, m := range received.Messages {
		batch.Records = append(batch.Records, events.SQSMessage{
			MessageId: *m.MessageId, Body: *m.Body, Attributes: m.Attributes, EventSource: "aws:sqs", EventSourceARN: source.Queue,
		})
	}
	event, err := json.Marshal(batch)
	if err != nil {
		return false, err
	}
	reply, err := invoker.Invoke(ctx, function, event)
	var report events.SQSEventResponse
	// Without this setting Lambda ignores the reply, and deletes failed messages too.
	if err == nil && slices.Contains(source.FunctionResponseTypes, "ReportBatchItemFailures") {
		err = json.Unmarshal(reply, &report)
	}
	if err != nil {
		return false, err
	}
	var done []types.DeleteMessageBatchRequestEntry
	for _, m := range received.Messages {
		if !slices.Contains(report.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: *m.MessageId}) {
			done = append(done, types.DeleteMessageBatchRequestEntry{Id: m.MessageId, ReceiptHandle: m.ReceiptHandle})
		}
	}
	if len(done) > 0 {
		_, err = client.DeleteMessageBatch(ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &queue, Entries: done})
	}
	return true, err
}

func (s *Stack) awaitDrain() {
	s.draining.RLock()
	defer s.draining.RUnlock()
}
