package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// maxCounted is how many of the oldest undelivered notices Count looks at.
const maxCounted = 2000

// requestedPrefix begins the index key of a notice that an admin wants tried now. It is due before all others.
var requestedPrefix = notice.Stamp(time.UnixMilli(0)) + "|"

func (w waiting) isRequested() bool { return strings.HasPrefix(w.item.Index.Sort, requestedPrefix) }

// Count returns how many undelivered notices a filter takes. more means that not all were looked at.
func (b Backlog) Count(ctx context.Context, filter Filter) (n int, more bool, err error) {
	items, err := b.oldest(ctx, notice.Stamp(filter.Since), maxCounted+1)
	for _, w := range openAll(items[:min(len(items), maxCounted)]) {
		if filter.takes(w) {
			n++
		}
	}
	return n, len(items) > maxCounted, err
}

// Retry makes one notice the next to be tried, even if its account is on hold.
// A notice that was given up is returned as it is.
func (b Backlog) Retry(ctx context.Context, id, createdAt, by string) (listed GivenUp, err error) {
	ref, err := parseRef(id, createdAt)
	if err != nil {
		return listed, err
	}
	err = b.RetryIfStale(ctx, func() error {
		item, err := b.find(ctx, ref)
		if err != nil {
			return err
		}
		if item.Key == givenUpKey(ref) {
			listed = openGivenUp(item)
			return nil
		}
		w := openWaiting(item)
		if listed = (GivenUp{Undelivered: w.listed()}); w.isNew() { // It is due already.
			return nil
		}
		due := store.Item{Key: item.Key, Rev: store.NewRev(), Body: item.Body, Index: store.Key{Partition: duePartition, Sort: requestedPrefix + w.SortKey()}}
		listed.RetryAt = ""
		return b.Table.Put(ctx, store.Put{Item: due, If: item.Rev})
	})
	if err != nil {
		return listed, fmt.Errorf("retry notice %s: %w", id, err)
	}
	b.Log.InfoContext(ctx, "webhook retry ordered", "id", id, "by", by)
	return listed, b.NoticeWaker.Wake(ctx)
}

// IsDelivered reports whether an error of Retry or GiveUp says that the notice is no longer held.
func IsDelivered(err error) bool {
	refusal, refused := errors.AsType[*apierr.Error](err)
	return refused && refusal.Status == http.StatusNotFound
}

func parseRef(id, createdAt string) (notice.Ref, error) {
	created, err := time.Parse(time.RFC3339, createdAt)
	if err != nil || !validID.MatchString(id) {
		return notice.Ref{}, apierr.BadRequest("id and createdAt must be those of a notice in GET /v1/notices")
	}
	return notice.Ref{ID: id, Created: created}, nil
}
