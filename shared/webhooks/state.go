package webhooks

import (
	"context"
	"fmt"
	"maps"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Each of these items has one kind of writer, so neither can undo the other's write.
var (
	// stateKey holds a senderState. Only senders write it.
	stateKey = store.Key{Partition: "control", Sort: "webhook-sender"}
	// retryKey is rewritten each time that an admin asks for a retry. Only its revision matters.
	retryKey = store.Key{Partition: "control", Sort: "webhook-retry"}
)

var (
	stateFormat = codec.Kind[senderState]{Name: "webhook sender's state", Version: 1}
	retryFormat = codec.Kind[struct{}]{Name: "request to retry webhooks", Version: 1}
)

// senderState is what one run of the sender leaves for the next. It decides only
// when notices are tried, so losing it loses no notice.
type senderState struct {
	holds
	// RetryRequest is the revision of the last request for a retry that a sender has taken up.
	RetryRequest store.Rev `cbor:"2,keyasint,omitempty"`
	// Retrying is set while the sender goes through the failed notices for that
	// request, due or not. RetriedThrough is the sort key that it has reached.
	Retrying       bool   `cbor:"3,keyasint,omitempty"`
	RetriedThrough string `cbor:"4,keyasint,omitempty"`
}

func (s senderState) clone() senderState {
	s.Accounts = maps.Clone(s.Accounts)
	return s
}

// readState returns the stored state, and the revision of the latest request for a retry.
func readState(ctx context.Context, table store.Table) (state senderState, retryRequest store.Rev, err error) {
	items, err := table.Get(ctx, stateKey, retryKey)
	if err != nil {
		return state, retryRequest, fmt.Errorf("read the webhook sender's state: %w", err)
	}
	for _, item := range items {
		if item.Key == retryKey {
			retryRequest = item.Rev
		} else if stored, err := stateFormat.Open(item); err == nil { // Without it, the sender starts afresh.
			state = stored
		}
	}
	return state, retryRequest, nil
}

// takeUp ends any hold and begins to retry every failed notice, if the request is a new one.
func (s *senderState) takeUp(retryRequest store.Rev) {
	if retryRequest != s.RetryRequest {
		*s = senderState{RetryRequest: retryRequest, Retrying: true}
	}
}
