package webhooks

import (
	"context"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Overdue is the age from which an undelivered notice needs a person. The template's alarm has the same.
const Overdue = time.Hour

// Backlog is the notices that have not been delivered, for those who look after them.
type Backlog struct{ deps.Deps }

// Undelivered is a notice as it is listed. ID and CreatedAt together identify it.
type Undelivered struct {
	ID        string      `json:"id"`
	Type      notice.Type `json:"type"` // Empty if the notice cannot be read.
	Attempts  int         `json:"attempts"`
	Error     string      `json:"error"` // Of the last try, or empty before the first.
	CreatedAt string      `json:"createdAt"`
	Account   string      `json:"account,omitempty"`
	Branch    string      `json:"branch,omitempty"`
	Subject   string      `json:"subject,omitempty"`
	// RetryAt is the earliest time of the next try, for a notice that has failed.
	RetryAt string `json:"retryAt,omitempty"`
}

func (w waiting) listed() Undelivered {
	u := Undelivered{
		ID: w.ID, Type: w.notice.Type, Attempts: w.Attempts, Error: w.Error, CreatedAt: wire.FormatTime(w.Created),
		Account: w.notice.Account, Branch: w.notice.Branch, Subject: w.notice.Subject,
	}
	if w.unreadable != nil {
		u.Error = shortError(w.unreadable)
	}
	if !w.isNew() && !inLane(w.item) && !w.isRequested() {
		u.RetryAt = wire.FormatTime(dueOf(w.item))
	}
	return u
}

// Hold describes notices that are only probed, or paused: one account's, or all.
type Hold struct {
	Account  string `json:"account,omitempty"` // Empty if the receiver seems dead, or the notices name no account.
	Failures int    `json:"failures"`          // In a row.
	Error    string `json:"error"`
	ProbeAt  string `json:"probeAt"` // The earliest time of the next probe.
}

// List is a page of undelivered notices, oldest first.
type List struct {
	Notices    []Undelivered `json:"notices"`
	NextCursor string        `json:"nextCursor,omitempty"`
	// Types is what the deployment sends. It is empty when webhooks are off.
	Types notice.Types `json:"types"`
	Hold  *Hold        `json:"hold,omitempty"`
}

// Filter narrows a list. The zero value takes all.
type Filter struct {
	Account string
	Type    notice.Type
	Since   time.Time // Of createdAt, included.
}

func (f Filter) takes(w waiting) bool {
	return (f.Account == "" || f.Account == w.notice.Account) && (f.Type == "" || f.Type == w.notice.Type)
}

// List returns a page of the undelivered notices. With a filter on the account or the type,
// a page may be short or empty and still have a cursor.
func (b Backlog) List(ctx context.Context, filter Filter, req paging.Request) (List, error) {
	page, err := paging.Start[Undelivered]("notices", req)
	if err != nil {
		return List{}, err
	}
	examine := page.Limit
	if filter.Account != "" || filter.Type != "" {
		examine = paging.MaxLimit
	}
	items, err := b.oldest(ctx, max(page.After, notice.Stamp(filter.Since)), examine+1)
	if err != nil {
		return List{}, err
	}
	for i, w := range openAll(items) {
		if i == examine {
			page.CutAt(items[i-1].Key.Sort)
			break
		}
		if filter.takes(w) && !page.Add(w.listed(), w.SortKey()) {
			break
		}
	}
	hold, err := b.hold(ctx, filter.Account)
	return List{Notices: page.Items, NextCursor: page.NextCursor, Types: append(notice.Types{}, b.Notices...), Hold: hold}, err
}

// oldest returns the first items of undelivered notices after a sort key.
func (b Backlog) oldest(ctx context.Context, after string, limit int) ([]store.Item, error) {
	// In this order, a notice that fails meanwhile is read twice. In the other it could be missed.
	untried, _, err := readFirst(ctx, b.Deps, notice.NewPartitions(), after, limit)
	if err != nil {
		return nil, err
	}
	items, _, err := readFirst(ctx, b.Deps, []string{failedPartition}, after, limit)
	items = append(items, untried...)
	slices.SortStableFunc(items, bySortKey)
	items = slices.CompactFunc(items, func(a, b store.Item) bool { return a.Key.Sort == b.Key.Sort })
	return items[:min(len(items), limit)], err
}

// hold returns the receiver's hold. If it has none, it returns that of the given
// account, or else of the account that failed last. It may return nil.
func (b Backlog) hold(ctx context.Context, only string) (*Hold, error) {
	state, retryRequest, err := readState(ctx, b.Table)
	if err != nil {
		return nil, err
	}
	state.takeUp(retryRequest)
	if state.Receiver.holdsRetries() {
		return state.Receiver.listed(""), nil
	}
	state.forgetOld(b.Now())
	for _, account := range slices.Backward(state.byLastFailure()) {
		if h := state.Accounts[account]; (only == "" || only == account) && (h.holdsRetries() || h.paused(b.Now())) {
			return h.listed(account), nil
		}
	}
	return nil, nil
}

func (h hold) listed(account string) *Hold {
	return &Hold{Account: account, Failures: h.Failures, Error: h.Error, ProbeAt: wire.FormatTime(h.opensAt())}
}

// watch is the janitor's duty. It reports the age of the oldest undelivered
// notice, and wakes the sender if there is one. That makes up for a lost
// wake-up, and on AWS it is the timer for retries and probes. It never calls the
// receiver, so a slow one delays no other duty.
func (b Backlog) watch(ctx context.Context) error {
	if !b.Notices.On() {
		return nil
	}
	items, err := b.oldest(ctx, "", 1)
	if err != nil {
		return err
	}
	if len(items) == 0 {
		b.Metrics.Emit(metrics.Count(metrics.OldestNoticeSeconds, 0))
		return nil
	}
	oldest := openWaiting(items[0])
	age := b.Now().Sub(oldest.Created)
	b.Metrics.Emit(metrics.Sample{Name: metrics.OldestNoticeSeconds, Value: age.Seconds()})
	if age > Overdue {
		b.Log.ErrorContext(ctx, "webhook overdue", "id", oldest.ID, "ageSeconds", int(age.Seconds()), "error", oldest.listed().Error)
	}
	return b.NoticeWaker.Wake(ctx)
}
