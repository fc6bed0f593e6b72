package meter

import (
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

// writtenKeys lists the items that a call may change.
func writtenKeys(input any) []Item {
	var keys []Item
	switch in := input.(type) {
	case *dynamodb.PutItemInput:
		keys = append(keys, keyOf(in.Item))
	case *dynamodb.DeleteItemInput:
		keys = append(keys, in.Key)
	case *dynamodb.TransactWriteItemsInput:
		for _, action := range in.TransactItems {
			switch {
			case action.Put != nil:
				keys = append(keys, keyOf(action.Put.Item))
			case action.Update != nil:
				keys = append(keys, action.Update.Key)
			case action.Delete != nil:
				keys = append(keys, action.Delete.Key)
			default:
				keys = append(keys, action.ConditionCheck.Key)
			}
		}
	}
	return keys
}

// Call is one finished call, and what it is billed.
type Call struct {
	Input, Output any // The SDK's own types. Output is nil if the call failed.
	Usage         Usage
	IndexUnits    float64 // The part of the write units that the index took.
	grown         Stored
}

// bill fills in a call's usage. One that it has no rule for is an error, never free.
func (c *Call) bill(changes []change, failure error) error {
	c.Usage[Calls] = 1
	for _, change := range changes {
		c.Usage[WriteUnits] += change.tableUnits()
		c.IndexUnits += change.indexUnits()
		c.grown.Table += float64(change.growth())
	}
	_, refused := errors.AsType[*types.ConditionalCheckFailedException](failure)
	if failure != nil && !refused {
		return fmt.Errorf("the meter cannot bill a %T that failed: %w", c.Input, failure)
	}
	switch in := c.Input.(type) {
	case *dynamodb.PutItemInput:
		if refused && changes[0].before != nil {
			c.Usage[WriteUnits] = change{changes[0].before, in.Item}.tableUnits()
		}
	case *dynamodb.DeleteItemInput: // Its change is all that is billed.
	case *dynamodb.TransactWriteItemsInput:
		c.Usage[WriteUnits] *= 2 // The index is written afterwards, outside the transaction.
	case *dynamodb.BatchGetItemInput:
		out, _ := c.Output.(*dynamodb.BatchGetItemOutput)
		for table, asked := range in.RequestItems {
			for _, item := range out.Responses[table] {
				c.Usage[ReadUnits] += readUnits(size(item), asked.ConsistentRead)
			}
			absent := len(asked.Keys) - len(out.Responses[table]) - len(out.UnprocessedKeys[table].Keys)
			c.Usage[ReadUnits] += float64(absent) * readUnits(0, asked.ConsistentRead)
		}
	case *dynamodb.QueryInput:
		out, _ := c.Output.(*dynamodb.QueryOutput)
		bytes := 0
		for _, item := range out.Items {
			bytes += size(item)
		}
		c.Usage[ReadUnits] = readUnits(bytes, in.ConsistentRead)
	case *sqs.SendMessageBatchInput:
		bytes := 0
		for _, entry := range in.Entries {
			bytes += len(*entry.MessageBody)
		}
		c.Usage[QueueRequests] = chunks(bytes, queueRequestBytes)
	case *s3.PutObjectInput:
		body, ok := in.Body.(io.Seeker)
		if !ok {
			return fmt.Errorf("the meter cannot size a %T", in.Body)
		}
		bytes, err := body.Seek(0, io.SeekEnd)
		c.Usage[BucketPuts], c.grown.Bucket = 1, float64(bytes)
		return err
	case *dynamodb.DescribeTableInput: // It is free, and is made once for each cold start.
		c.Usage[Calls] = 0
	case *s3.GetObjectInput:
		c.Usage[BucketGets] = 1
	default:
		return fmt.Errorf("the meter has no rule for a %T", in)
	}
	c.Usage[WriteUnits] += c.IndexUnits
	return nil
}
