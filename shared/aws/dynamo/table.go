// Package dynamo is store.Table on one DynamoDB table with one sparse,
// keys-only index. It is not an API for other programs.
package dynamo

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

// Retries of what the SDK leaves to its caller. They add up to about a second,
// which outlasts any one transaction that is in the way.
const (
	maxTries  = 8
	firstWait = 10 * time.Millisecond
)

var errUnprocessed = errors.New("DynamoDB left keys unread")

// Table implements store.Table.
type Table struct {
	client *dynamodb.Client
	name   *string

	describing sync.Mutex // Guards mark.
	mark       string
}

// New uses the table of that name, which template.yaml defines.
func New(client *dynamodb.Client, name string) *Table {
	return &Table{client: client, name: &name}
}

// persist repeats try while DynamoDB turns it away as busy.
func persist(ctx context.Context, try func() error) error {
	for tries, wait := 1, firstWait; ; tries, wait = tries+1, wait*2 {
		err := try()
		if tries == maxTries || !busy(err) {
			return err
		}
		// Jitter keeps two transactions that cancelled each other from meeting again.
		select {
		case <-time.After(wait/2 + rand.N(wait)):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

// busy reports whether err says that nothing happened, for a passing reason.
func busy(err error) bool {
	_, conflict := errors.AsType[*types.TransactionConflictException](err)
	return conflict || errors.Is(err, errUnprocessed) ||
		cancelledFor(err, "TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded")
}
