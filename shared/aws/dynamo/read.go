package dynamo

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/counterfoil/counterfoil/shared/store"
)

const maxBatchKeys = 100 // BatchGetItem's limit.

func (t *Table) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	found := make(map[store.Key]attributes, len(keys))
	for batch := range slices.Chunk(keys, maxBatchKeys) {
		if err := t.getBatch(ctx, batch, found); err != nil {
			return nil, fmt.Errorf("get %d items from %q: %w", len(batch), batch[0], err)
		}
	}
	var items []store.Item
	for _, key := range keys {
		if encoded, ok := found[key]; ok {
			item, err := decodeItem(encoded)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

// getBatch asks until every key is answered: an unprocessed key is not an absent one.
func (t *Table) getBatch(ctx context.Context, keys []store.Key, found map[store.Key]attributes) error {
	unread := make([]attributes, len(keys))
	for i, key := range keys {
		unread[i] = encodeKey(key)
	}
	return persist(ctx, func() error {
		out, err := t.client.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{
			RequestItems: map[string]types.KeysAndAttributes{*t.name: {Keys: unread, ConsistentRead: new(true)}},
		})
		if err != nil {
			return err
		}
		for _, item := range out.Responses[*t.name] {
			found[decodeKey(item)] = item
		}
		if unread = out.UnprocessedKeys[*t.name].Keys; len(unread) > 0 {
			return errUnprocessed
		}
		return nil
	})
}

func (t *Table) Query(ctx context.Context, r store.Range) (store.Page, error) {
	return t.query(ctx, r, attrPartition, attrSort, &dynamodb.QueryInput{ConsistentRead: new(true)})
}

func (t *Table) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	page, err := t.query(ctx, r, attrIndexPartition, attrIndexSort, &dynamodb.QueryInput{IndexName: new(indexName)})
	page.OfIndex = true
	return page, err
}

func (t *Table) query(ctx context.Context, r store.Range, partition, sort string, in *dynamodb.QueryInput) (store.Page, error) {
	condition, values := partition+" = :p", attributes{":p": text(r.Partition)}
	switch {
	case r.From != "" && r.To != "":
		if r.From > r.To {
			return store.Page{}, nil // DynamoDB would refuse it.
		}
		condition += " AND " + sort + " BETWEEN :from AND :to"
		values[":from"], values[":to"] = text(r.From), text(r.To)
	case r.From != "":
		condition += " AND " + sort + " >= :from"
		values[":from"] = text(r.From)
	case r.To != "":
		condition += " AND " + sort + " <= :to"
		values[":to"] = text(r.To)
	}
	in.TableName, in.Limit = t.name, pageLimit(r.Limit)
	in.KeyConditionExpression, in.ExpressionAttributeValues = &condition, values
	for {
		out, err := t.client.Query(ctx, in)
		if err != nil {
			return store.Page{}, fmt.Errorf("query %q from %q: %w", r.Partition, r.From, err)
		}
		// An empty page with a LastEvaluatedKey is not the end.
		if len(out.Items) > 0 || len(out.LastEvaluatedKey) == 0 {
			return decodePage(out.Items, out.LastEvaluatedKey)
		}
		in.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

func (t *Table) Scan(ctx context.Context, after store.Key, limit int) (store.Page, error) {
	in := &dynamodb.ScanInput{
		TableName:            t.name,
		Limit:                pageLimit(limit),
		ConsistentRead:       new(true),
		ProjectionExpression: new(attrPartition + ", " + attrSort),
	}
	if after != (store.Key{}) {
		in.ExclusiveStartKey = encodeKey(after)
	}
	for {
		out, err := t.client.Scan(ctx, in)
		if err != nil {
			return store.Page{}, fmt.Errorf("scan after %q: %w", after, err)
		}
		if len(out.Items) > 0 || len(out.LastEvaluatedKey) == 0 {
			return decodePage(out.Items, out.LastEvaluatedKey)
		}
		in.ExclusiveStartKey = out.LastEvaluatedKey
	}
}

func pageLimit(limit int) *int32 {
	if limit <= 0 {
		return nil
	}
	return new(int32(min(limit, math.MaxInt32)))
}

func decodePage(encoded []attributes, last attributes) (store.Page, error) {
	page := store.Page{More: len(last) > 0}
	for _, attrs := range encoded {
		item, err := decodeItem(attrs)
		if err != nil {
			return store.Page{}, err
		}
		page.Items = append(page.Items, item)
	}
	return page, nil
}
