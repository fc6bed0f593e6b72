package notice_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

var (
	now = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	run = store.Run{Account: "acme", ID: "run-42"}
)

func TestDifferentNoticesHaveDifferentIDs(t *testing.T) {
	seen := map[string]notice.Notice{}
	for _, n := range []notice.Notice{
		notice.ForOutcome(run, 1), notice.ForOutcome(run, 2), notice.ForFlag(run, "1"),
		notice.ForOutcome(store.Run{Account: "other", ID: run.ID}, 1),
		notice.ForRecord(notice.SaleReceived, "acme", "a|b", "", "c"), notice.ForRecord(notice.SaleReceived, "acme", "a", "", "b|c"),
		notice.ForRecord(notice.SaleVoided, "acme", "a", "", "b|c"),
		notice.ForRecord(notice.RecordReceived, "acme", "a", "shift", "c"), notice.ForRecord(notice.RecordReceived, "acme", "a", "count", "c"),
		notice.ForStuckDevice("acme", "north", "d", now), notice.ForStuckDevice("acme", "north", "d", now.Add(time.Millisecond)),
		notice.ForFinalMonth("2026-01"), notice.ForFinalMonth("2026-02"),
	} {
		if other, taken := seen[n.ID()]; taken {
			t.Errorf("%+v and %+v share an id", n, other)
		}
		seen[n.ID()] = n
	}
}

func TestTypesAreReadAsPeopleTypeThem(t *testing.T) {
	two := notice.Types{notice.RunFinished, notice.DeviceStuck}
	for list, want := range map[string]notice.Types{
		"": notice.AllTypes(), " \n": notice.AllTypes(),
		"run.finished,device.stuck": two, " Run.Finished, device.stuck,run.finished,\r\n": two,
	} {
		if got, err := notice.ParseTypes(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("ParseTypes(%q) = %v, %v", list, got, err)
		}
	}
	if _, err := notice.ParseTypes("run.finished,run.failed"); err == nil || !strings.Contains(err.Error(), `"run.failed"`) {
		t.Errorf("an unknown type gave %v", err)
	}
}

func TestOnlyChosenTypesAreWritten(t *testing.T) {
	both := []notice.Notice{notice.ForOutcome(run, 3), notice.ForFlag(run, "events_after_finish")}
	if puts := (notice.Types{}).Puts(now, both...); len(puts) != 0 {
		t.Errorf("webhooks are off, and %d notices were written", len(puts))
	}
	puts := notice.Types{notice.RunFlagged}.Puts(now, both...)
	if len(puts) != 1 || notice.ParseRef(puts[0].Item.Key.Sort).ID != both[1].ID() {
		t.Errorf("wrote %+v", puts)
	}
}

type failingWaker struct{ calls int }

func (w *failingWaker) Wake(context.Context) error {
	w.calls++
	return errors.New("the queue is down")
}

func TestOnlyACommittedNoticeWakesTheSender(t *testing.T) {
	waker := &failingWaker{}
	table := notice.WakingTable{Table: memstore.NewTable(), Waker: waker, Log: slog.New(slog.DiscardHandler)}
	change := store.Put{Item: store.Item{Key: store.Key{Partition: "p", Sort: "s"}, Rev: "r", Body: []byte("b")}, If: store.Absent}
	announcement := notice.ForOutcome(run, 1).Put(now)

	if err := table.Transact(t.Context(), store.Tx{Puts: []store.Put{change}}); err != nil || waker.calls != 0 {
		t.Errorf("without a notice: %v, %d wake-ups", err, waker.calls)
	}
	change.Item.Rev = "another"
	if err := table.Transact(t.Context(), store.Tx{Puts: []store.Put{change, announcement}}); !errors.Is(err, store.ErrStale) || waker.calls != 0 {
		t.Errorf("after a lost race: %v, %d wake-ups", err, waker.calls)
	}
	if err := table.Transact(t.Context(), store.Tx{Puts: []store.Put{announcement}}); err != nil || waker.calls != 1 {
		t.Errorf("with a notice: %v, %d wake-ups", err, waker.calls)
	}
}
