//go:build aws

package cost

import (
	"context"
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/fakeaws"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/aws/dynamo"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

func askForCapacity(stack *middleware.Stack) error {
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("capacity", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
		switch input := in.Parameters.(type) {
		case *dynamodb.PutItemInput:
			input.ReturnConsumedCapacity = types.ReturnConsumedCapacityIndexes
		case *dynamodb.QueryInput:
			input.ReturnConsumedCapacity = types.ReturnConsumedCapacityIndexes
		case *dynamodb.BatchGetItemInput:
			input.ReturnConsumedCapacity = types.ReturnConsumedCapacityIndexes
		}
		return next.HandleInitialize(ctx, in)
	}), middleware.After)
}

func TestTheMeterAgreesWithDynamoDBLocal(t *testing.T) {
	services := localaws.StartFor(t)
	table := services.DeployFor(t, localaws.Options{}).Table
	client := dynamodb.NewFromConfig(services.DynamoDB())
	compared := map[string]int{}
	m := &meter.Meter{
		Peek: func(ctx context.Context, key meter.Item) (meter.Item, error) {
			out, err := client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &table, Key: key, ConsistentRead: new(true)})
			if err != nil {
				return nil, err
			}
			return out.Item, nil
		},
		Observe: func(call meter.Call) {
			if reported, ok := consumed(call, table); ok {
				compared[fmt.Sprintf("%T", call.Input)]++
				if metered := call.Usage[meter.WriteUnits] + call.Usage[meter.ReadUnits]; metered != reported {
					t.Errorf("a %T is metered at %g units, and DynamoDB Local reports %g", call.Input, metered, reported)
				}
			}
		},
	}
	cfg := services.DynamoDB()
	cfg.APIOptions = append(cfg.APIOptions, askForCapacity)
	large := workload.NewSource(2)
	large.PayloadBytes = 20_000
	events := append(workload.NewSource(1).Runs(3, 150), large.Runs(1, 40)...)
	d := deploy(design.Counterfoil, m, fakeaws.New(), cfg, table)
	d.settle(t, dynamo.New(client, table))
	d.bill(t, workload.Workload{Events: events, PerRequest: 100})
	if len(compared) != 3 {
		t.Errorf("only these calls were compared: %v", compared)
	}
}

// consumed leaves out what DynamoDB Local does not count as AWS does. It takes
// finding nothing to be free, and reports 4 or 12 units for any transaction.
func consumed(call meter.Call, table string) (units float64, ok bool) {
	switch out := call.Output.(type) {
	case *dynamodb.PutItemOutput:
		return *out.ConsumedCapacity.CapacityUnits, true
	case *dynamodb.QueryOutput:
		return *out.ConsumedCapacity.CapacityUnits, len(out.Items) > 0
	case *dynamodb.BatchGetItemOutput:
		asked := call.Input.(*dynamodb.BatchGetItemInput).RequestItems[table].Keys
		return *out.ConsumedCapacity[0].CapacityUnits, len(out.Responses[table]) == len(asked)
	}
	return 0, false
}
