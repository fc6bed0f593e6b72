package dynamo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/counterfoil/counterfoil/shared/store"
)

// History implements store.Table. A table has one mark for life, because DynamoDB
// restores only into a new table. So only the first call that succeeds asks AWS.
func (t *Table) History(ctx context.Context, marks []string) (store.History, error) {
	t.describing.Lock()
	defer t.describing.Unlock()
	if t.mark == "" {
		out, err := t.client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: t.name})
		if err != nil {
			return store.History{}, fmt.Errorf("describe table %s: %w", *t.name, err)
		}
		// The time tells the table from a deleted one of the same name.
		sum := sha256.Sum256(fmt.Append(nil, *t.name, " ", aws.ToTime(out.Table.CreationDateTime).UnixMilli()))
		t.mark = fmt.Sprintf("%x", sum[:10])
	}
	return store.History{Mark: t.mark, Held: !slices.ContainsFunc(marks, func(mark string) bool { return mark != t.mark })}, nil
}
