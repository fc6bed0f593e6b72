package webhooks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxReasonChars bounds the reason for giving a notice up.
	maxReasonChars = 1000
	// CodeOff is the error code of a request that needs webhooks to be on.
	CodeOff = "webhooks_off"
)

var validID = regexp.MustCompile(`^msg_[0-9a-f]{32}$`)

// RetryAll makes every undelivered notice due now, and ends any hold.
func (b Backlog) RetryAll(ctx context.Context, by string) error {
	if err := retryFormat.Put(ctx, b.Table, retryKey, struct{}{}, store.Any); err != nil {
		return fmt.Errorf("store the request for a retry: %w", err)
	}
	b.Log.InfoContext(ctx, "webhook retry ordered", "by", by)
	return b.NoticeWaker.Wake(ctx)
}

// SendTest stores a notice of the type notice.Test, which then goes the way of any other.
func (b Backlog) SendTest(ctx context.Context) (Undelivered, error) {
	if !b.Notices.On() {
		return Undelivered{}, apierr.New(http.StatusConflict, CodeOff, "webhooks are off; set %s on the service, which on AWS is the WebhookUrl parameter", URLVariable)
	}
	put := notice.Notice{Type: notice.Test, Occasion: string(store.NewRev())}.Put(b.Now())
	if err := b.Table.Transact(ctx, store.Tx{Puts: []store.Put{put}}); err != nil {
		return Undelivered{}, fmt.Errorf("store a test notice: %w", err)
	}
	return openWaiting(put.Item).listed(), nil
}

// decision is the stored form of a notice that was given up.
type decision struct {
	Notice   notice.Notice `cbor:"1,keyasint"`
	Attempts int           `cbor:"2,keyasint,omitempty"`
	Error    string        `cbor:"3,keyasint,omitempty"`
	By       string        `cbor:"4,keyasint"`
	Reason   string        `cbor:"5,keyasint"`
	At       int64         `cbor:"6,keyasint"` // In milliseconds.
}

var decisionFormat = codec.Kind[decision]{Name: "given-up notice", Version: 1}

// GivenUp is a notice that an admin decided not to deliver.
type GivenUp struct {
	Undelivered
	By        string `json:"by"`
	Reason    string `json:"reason"`
	GivenUpAt string `json:"givenUpAt"`
}

func openGivenUp(item store.Item) GivenUp {
	d, err := decisionFormat.Open(item)
	if err != nil {
		d.Error = shortError(err)
	}
	ref := notice.ParseRef(item.Key.Sort)
	return GivenUp{
		Undelivered: Undelivered{
			ID: ref.ID, Type: d.Notice.Type, Attempts: d.Attempts, Error: d.Error, CreatedAt: wire.FormatTime(ref.Created),
			Account: d.Notice.Account, Branch: d.Notice.Branch, Subject: d.Notice.Subject,
		},
		By: d.By, Reason: d.Reason, GivenUpAt: wire.FormatTime(time.UnixMilli(d.At)),
	}
}

// GiveUp ends the tries of one notice, and keeps who decided so and why. The first decision stands.
func (b Backlog) GiveUp(ctx context.Context, id, createdAt, reason, by string) (GivenUp, error) {
	ref, err := parseRef(id, createdAt)
	if err != nil {
		return GivenUp{}, err
	}
	if reason = strings.TrimSpace(reason); reason == "" || utf8.RuneCountInString(reason) > maxReasonChars || !utf8.ValidString(reason) {
		return GivenUp{}, apierr.BadRequest("reason must be text of 1 to %d characters", maxReasonChars)
	}
	item, err := b.find(ctx, ref)
	if err != nil {
		return GivenUp{}, err
	}
	tx := store.Tx{Deletes: []store.Key{ref.NewKey(), failedKey(ref)}}
	if item.Key != givenUpKey(ref) {
		w := openWaiting(item)
		item = decisionFormat.Item(givenUpKey(ref), decision{
			Notice: w.notice, Attempts: w.Attempts, Error: w.listed().Error, By: by, Reason: reason, At: b.Now().UnixMilli(),
		})
		tx.Puts = []store.Put{{Item: item, If: store.Absent}}
	}
	err = b.Table.Transact(ctx, tx)
	if errors.Is(err, store.ErrStale) { // Another admin has just decided.
		item, err = b.find(ctx, ref)
	}
	if err != nil {
		return GivenUp{}, fmt.Errorf("give up notice %s: %w", id, err)
	}
	b.Log.InfoContext(ctx, "webhook given up", "id", id, "by", by)
	return openGivenUp(item), nil
}

// find returns the item of a notice at the latest stage that it has reached.
func (b Backlog) find(ctx context.Context, ref notice.Ref) (store.Item, error) {
	items, err := b.Table.Get(ctx, givenUpKey(ref), failedKey(ref), ref.NewKey())
	if err != nil {
		return store.Item{}, fmt.Errorf("read notice %s: %w", ref.ID, err)
	}
	if len(items) == 0 {
		return store.Item{}, apierr.NotFound("notice %s is not waiting; it may have been delivered since it was listed", ref.ID)
	}
	return items[0], nil
}

// GivenUpList is a page of the notices that were given up, oldest first.
type GivenUpList struct {
	Notices    []GivenUp `json:"notices"`
	NextCursor string    `json:"nextCursor,omitempty"`
}

// ListGivenUp returns a page of the notices that were given up.
func (b Backlog) ListGivenUp(ctx context.Context, req paging.Request) (GivenUpList, error) {
	page, err := paging.Start[GivenUp]("notices-given-up", req)
	if err != nil {
		return GivenUpList{}, err
	}
	items, _, err := readFirst(ctx, b.Deps, []string{givenUpPartition}, page.After, page.Limit+1)
	for _, item := range items {
		if !page.Add(openGivenUp(item), item.Key.Sort) {
			break
		}
	}
	return GivenUpList{Notices: page.Items, NextCursor: page.NextCursor}, err
}
