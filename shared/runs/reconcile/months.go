package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/meter/tally"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

// maxMonthsAtOnce keeps the notices of the months that become final within one transaction.
const maxMonthsAtOnce = store.MaxTxActions - 2

// closeMonths is the duty that makes a month final, once the settled watermark
// and the confirmed time have both passed its end.
func (p pass) closeMonths(ctx context.Context) error {
	confirmed, err := p.ConfirmedTime(ctx)
	if err != nil {
		return err
	}
	s, err := views.ReadSettlement(ctx, p.Deps)
	if err != nil || s.MarkRev == store.Absent {
		return err
	}
	months := s.Months
	passed := min(s.Mark.Through, confirmed.UnixMilli(), s.Now.UnixMilli())
	months.Closed = max(months.Closed, views.MonthStart(passed))
	c, err := p.Catalog().Recent(ctx, 0)
	if err != nil {
		return err
	}
	if c.HasFinalAnswers() {
		months.Vouched = max(months.Vouched, tally.SpanAt(tally.Quarter, passed).Start().UnixMilli())
	}
	var notices []notice.Notice
	if months.Final < months.Closed {
		derived, err := views.BeforeLagging(ctx, p.Table, "", months.Closed)
		if err != nil {
			return err
		}
		months.Final, notices = finalMonths(months, views.MonthStart(derived))
	}
	if months == s.Months {
		return nil
	}
	p.Advanced = true
	// The watermark is written again unchanged, for the sake of its condition.
	// An upload that pulls it back and this write then cannot both succeed.
	puts := []store.Put{
		{Item: views.MonthsFormat.Item(views.MonthsKey, months), If: s.MonthsRev},
		{Item: views.WatermarkFormat.Item(views.SettledKey, s.Mark), If: s.MarkRev},
	}
	puts = append(puts, p.Notices.Puts(s.Now, notices...)...)
	return store.IgnoreStale(p.Table.Transact(ctx, store.Tx{Puts: puts}))
}

// finalMonths returns the new value of months.Final, which is at most through,
// and a notice for each month that this makes final. A month that was final
// before the service began to keep Months gets no notice.
func finalMonths(months views.Months, through int64) (int64, []notice.Notice) {
	var notices []notice.Notice
	month := time.UnixMilli(cmp.Or(months.Final, views.MonthStart(months.Began))).UTC()
	for ; month.UnixMilli() < through; month = month.AddDate(0, 1, 0) {
		if len(notices) == maxMonthsAtOnce {
			return month.UnixMilli(), notices
		}
		notices = append(notices, notice.ForFinalMonth(month.Format("2006-01")))
	}
	return max(months.Final, through), notices
}

// ReopenMonth makes the month that holds a time, and all later ones, open
// again. It undoes what a clock did that stayed ahead for long enough to be
// confirmed. A month that has truly ended becomes final again by itself.
func (j Reconciler) ReopenMonth(ctx context.Context, month time.Time) error {
	start := views.MonthStart(month.UnixMilli())
	err := j.RetryIfStale(ctx, func() error {
		s, err := views.ReadSettlement(ctx, j.Deps)
		if err != nil {
			return err
		}
		s.Months.Closed, s.Months.Final, s.Months.Vouched = min(s.Months.Closed, start), min(s.Months.Final, start), min(s.Months.Vouched, start)
		return views.MonthsFormat.Put(ctx, j.Table, views.MonthsKey, s.Months, s.MonthsRev)
	})
	if err != nil {
		return fmt.Errorf("reopen %s: %w", month.Format("2006-01"), err)
	}
	return nil
}
