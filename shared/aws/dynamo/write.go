package dynamo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/limits"
)

const isAbsent = "attribute_not_exists(" + attrPartition + ")"

// condition says that an item's revision is rev.
func condition(rev store.Rev) (*string, attributes) {
	switch rev {
	case store.Any:
		return nil, nil
	case store.Absent:
		return new(isAbsent), nil
	default:
		return new(attrRev + " = :rev"), attributes{":rev": text(string(rev))}
	}
}

func (t *Table) Put(ctx context.Context, put store.Put) error {
	if err := limits.Tx(store.Tx{Puts: []store.Put{put}}); err != nil {
		return err
	}
	in := &dynamodb.PutItemInput{
		TableName:                           t.name,
		Item:                                encodeItem(put.Item),
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	}
	in.ConditionExpression, in.ExpressionAttributeValues = condition(put.If)
	err := persist(ctx, func() error {
		_, err := t.client.PutItem(ctx, in)
		return err
	})
	if failed, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		// When a reply is lost, the SDK sends the put again and it meets itself.
		if rev := textOf(failed.Item, attrRev); rev != "" && store.Rev(rev) == put.Item.Rev {
			return nil
		}
		err = store.ErrStale
	}
	if err != nil {
		return fmt.Errorf("put %q: %w", put.Item.Key, err)
	}
	return nil
}

func (t *Table) Delete(ctx context.Context, key store.Key, rev store.Rev) error {
	in := &dynamodb.DeleteItemInput{TableName: t.name, Key: encodeKey(key)}
	in.ConditionExpression, in.ExpressionAttributeValues = condition(rev)
	if rev != store.Any && rev != store.Absent {
		*in.ConditionExpression += " OR " + isAbsent
	}
	err := persist(ctx, func() error {
		_, err := t.client.DeleteItem(ctx, in)
		return err
	})
	if _, ok := errors.AsType[*types.ConditionalCheckFailedException](err); ok {
		err = store.ErrStale
	}
	if err != nil {
		return fmt.Errorf("delete %q: %w", key, err)
	}
	return nil
}

func (t *Table) Transact(ctx context.Context, tx store.Tx) error {
	if tx.Len() == 0 {
		return nil // DynamoDB would refuse it.
	}
	if err := limits.Tx(tx); err != nil {
		return err
	}
	actions := make([]types.TransactWriteItem, 0, tx.Len())
	for _, put := range tx.Puts {
		action := &types.Put{TableName: t.name, Item: encodeItem(put.Item)}
		action.ConditionExpression, action.ExpressionAttributeValues = condition(put.If)
		actions = append(actions, types.TransactWriteItem{Put: action})
	}
	for _, add := range tx.Adds {
		actions = append(actions, types.TransactWriteItem{Update: t.update(add)})
	}
	for _, key := range tx.Deletes {
		actions = append(actions, types.TransactWriteItem{Delete: &types.Delete{TableName: t.name, Key: encodeKey(key)}})
	}
	err := persist(ctx, func() error {
		// The SDK gives each call a request token and keeps it through its own
		// retries, so a lost reply does not add the counts twice.
		_, err := t.client.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: actions})
		// DynamoDB bills a transaction that loses a conflict. Ledgers are sharded,
		// so their writer is told at once, and tries another shard.
		if cancelledFor(err, "ConditionalCheckFailed") || tx.Sharded && cancelledFor(err, "TransactionConflict") {
			return store.ErrStale
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("commit %d writes: %w", len(actions), err)
	}
	return nil
}

func (t *Table) update(add store.Add) *types.Update {
	expression := "REMOVE " + attrRev
	values := attributes{}
	if add.Rev != store.Absent {
		expression = "SET " + attrRev + " = :rev"
		values[":rev"] = text(string(add.Rev))
	}
	names := map[string]string{}
	var terms []string
	for name, n := range add.Counts {
		id := strconv.Itoa(len(terms))
		names["#"+id], values[":"+id] = countPrefix+name, number(n)
		terms = append(terms, "#"+id+" :"+id)
	}
	update := &types.Update{TableName: t.name, Key: encodeKey(add.Key), UpdateExpression: &expression}
	// DynamoDB refuses an empty map of names or of values.
	if len(terms) > 0 {
		expression += " ADD " + strings.Join(terms, ", ")
		update.ExpressionAttributeNames = names
	}
	if len(values) > 0 {
		update.ExpressionAttributeValues = values
	}
	return update
}

// cancelledFor reports whether err is a transaction cancelled for one of the given reasons.
func cancelledFor(err error, codes ...string) bool {
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	return ok && slices.ContainsFunc(cancelled.CancellationReasons, func(reason types.CancellationReason) bool {
		return slices.Contains(codes, aws.ToString(reason.Code))
	})
}
