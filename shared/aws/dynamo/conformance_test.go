//go:build aws

package dynamo_test

import (
	"context"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/counterfoil/counterfoil/shared/aws/dynamo"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/storetest"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

func TestConformsOnDynamoDBLocal(t *testing.T) {
	services := localaws.StartFor(t)
	storetest.Table(t, func(t *testing.T) store.Table {
		stack := services.DeployFor(t, localaws.Options{})
		as := func(function string) store.Table {
			return dynamo.New(dynamodb.NewFromConfig(stack.As(function)), stack.Table)
		}
		return twoRoles{as(localaws.Janitor), as(localaws.BatchAppend)}
	})
}

// twoRoles asks for marks as the function that gives them. The janitor's role may make every other call.
type twoRoles struct {
	store.Table
	uploads store.Table
}

func (t twoRoles) History(ctx context.Context, marks []string) (store.History, error) {
	return t.uploads.History(ctx, marks)
}
