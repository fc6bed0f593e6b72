// Package fakeaws answers the SDK's calls from memory, before they are
// serialized. It takes a million calls in the time that DynamoDB Local takes a
// few thousand, and knows only the calls that Counterfoil's adapters make.
package fakeaws

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go/middleware"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// Cloud is one table, one bucket and one queue. Its calls must come one at a time.
type Cloud struct {
	table    *memstore.Table
	bucket   *memstore.Archive
	messages []Message
	sentAt   map[[2]string]time.Time // By group and deduplication id.
	// Now and Delay are the queue's clock and its DelaySeconds.
	Now      func() time.Time
	Delay    time.Duration
	restores int64 // It stands for the time at which the table was made.
}

// Message is a message in the queue.
type Message struct {
	Group, Body string
	Due         time.Time
}

// deduplicatesFor is how long SQS drops a repeated id.
const deduplicatesFor = 5 * time.Minute

// New returns an empty Cloud.
func New() *Cloud {
	return &Cloud{table: memstore.NewTable(), bucket: memstore.NewArchive(), sentAt: map[[2]string]time.Time{}, Now: time.Now}
}

// Config makes clients whose every call ends here.
func (c *Cloud) Config() aws.Config {
	answer := middleware.InitializeMiddlewareFunc("fakeaws", func(ctx context.Context, in middleware.InitializeInput, _ middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		result, err := c.answer(ctx, in.Parameters)
		return middleware.InitializeOutput{Result: result}, middleware.Metadata{}, err
	})
	return aws.Config{Region: "us-east-1", APIOptions: []func(*middleware.Stack) error{
		func(stack *middleware.Stack) error { return stack.Initialize.Add(answer, middleware.After) },
	}}
}

// Table returns the table itself, whose calls pass no client and no meter.
func (c *Cloud) Table() store.Table { return c.table }

// BackUp copies the table, and returns a function that puts the copy in its place.
func (c *Cloud) BackUp() (restore func()) {
	backup := c.table.Copy()
	return func() { c.table, c.restores = backup, c.restores+1 }
}

// Receive takes the messages that became due first, if that was by some time.
// They are sorted, because calls made side by side send them in any order, which changes the counts.
func (c *Cloud) Receive(by time.Time) (due []Message) {
	n := 0
	for n < len(c.messages) && c.messages[n].Due.Equal(c.messages[0].Due) && !c.messages[n].Due.After(by) {
		n++
	}
	due, c.messages = c.messages[:n], c.messages[n:]
	slices.SortStableFunc(due, func(a, b Message) int { return strings.Compare(a.Group, b.Group) })
	return due
}

func (c *Cloud) send(group, deduplicationID, body string) {
	id := [2]string{group, deduplicationID}
	if sent, repeated := c.sentAt[id]; !repeated || c.Now().Sub(sent) >= deduplicatesFor {
		c.sentAt[id], c.messages = c.Now(), append(c.messages, Message{group, body, c.Now().Add(c.Delay)})
	}
}

func (c *Cloud) answer(ctx context.Context, input any) (any, error) {
	switch in := input.(type) {
	case *dynamodb.BatchGetItemInput:
		return c.batchGet(ctx, in)
	case *dynamodb.DeleteItemInput:
		return &dynamodb.DeleteItemOutput{}, c.delete(ctx, in)
	case *dynamodb.DescribeTableInput:
		return &dynamodb.DescribeTableOutput{Table: &types.TableDescription{CreationDateTime: new(time.Unix(c.restores, 0))}}, nil
	case *dynamodb.QueryInput:
		return c.query(ctx, in)
	case *dynamodb.PutItemInput:
		return &dynamodb.PutItemOutput{}, c.put(ctx, in)
	case *dynamodb.TransactWriteItemsInput:
		return &dynamodb.TransactWriteItemsOutput{}, c.transact(ctx, in)
	case *sqs.SendMessageBatchInput:
		for _, entry := range in.Entries {
			c.send(*entry.MessageGroupId, *entry.MessageDeduplicationId, *entry.MessageBody)
		}
		return &sqs.SendMessageBatchOutput{}, nil
	case *s3.PutObjectInput:
		data, err := io.ReadAll(in.Body)
		if err != nil {
			return nil, err
		}
		return &s3.PutObjectOutput{}, c.bucket.Put(ctx, *in.Key, data)
	case *s3.GetObjectInput:
		data, err := c.bucket.Get(ctx, *in.Key)
		return &s3.GetObjectOutput{Body: io.NopCloser(bytes.NewReader(data))}, err
	default:
		return nil, fmt.Errorf("fakeaws cannot answer a %T", in)
	}
}
