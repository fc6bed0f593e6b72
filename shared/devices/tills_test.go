package devices_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// dayEnd is the end of 1 March in Bangkok.
var dayEnd = time.Date(2026, time.March, 1, 17, 0, 0, 0, time.UTC)

// at spells a time relative to the day's end.
func at(offset time.Duration) string { return wire.FormatTime(dayEnd.Add(offset)) }

type shop struct {
	*testing.T
	devices.Store
	now    time.Time
	branch string // The one that is asked about.
}

func newShop(t *testing.T) *shop {
	s := &shop{T: t, branch: "north"}
	s.Deps = deps.Deps{Table: memstore.NewTable(), Now: func() time.Time { return s.now }}.WithDefaults()
	return s
}

// report has a report arrive at a time relative to the day's end.
func (s *shop) report(branch string, arrives time.Duration, report wire.DeviceReport) {
	s.Helper()
	s.now = dayEnd.Add(arrives)
	if err := s.Report(s.Context(), auth.Principal{Account: "acme", Branch: branch}, report); err != nil {
		s.Fatal(err)
	}
}

// dayIs checks the north branch's day, spelled as its verdict and then each till in doubt.
func (s *shop) dayIs(asked time.Duration, want string) {
	s.Helper()
	s.now = dayEnd.Add(asked)
	tills, err := s.Tills(s.Context(), "acme")
	if err != nil {
		s.Fatal(err)
	}
	check := tills.Day(s.branch, dayEnd.Add(-24*time.Hour), dayEnd)
	got := string(check.Verdict)
	for _, doubt := range check.Doubts {
		got += fmt.Sprintf(" %s:%s", doubt.Label(), doubt.Why)
	}
	if got != want {
		s.Errorf("the day is %q, want %q", got, want)
	}
}

func TestADayIsCompleteOnlyIfItsTillHasVouchedForIt(t *testing.T) {
	const hour = time.Hour
	for _, c := range []struct {
		name    string
		arrives time.Duration
		report  wire.DeviceReport
		want    string
	}{
		{"empty as the day ends", 0, wire.DeviceReport{Clock: at(0)}, "complete"},
		{"empty, without a clock", hour, wire.DeviceReport{}, "complete"},
		{"empty just before", -time.Millisecond, wire.DeviceReport{}, "in_doubt till:not_heard_since"},
		{"stuck that day", hour, wire.DeviceReport{Stuck: 1, OldestUnsentAt: at(-hour)}, "in_doubt till:has_unsent"},
		{"pending since an earlier day", hour, wire.DeviceReport{Pending: 9, OldestUnsentAt: at(-50 * hour)}, "in_doubt till:has_unsent"},
		{"pending since nobody knows", hour, wire.DeviceReport{Pending: 1}, "in_doubt till:has_unsent"},
		{"stuck only since the next day", hour, wire.DeviceReport{Stuck: 1, OldestUnsentAt: at(0), Clock: at(hour)}, "complete"},
		{"a fast clock says that the day is over", -hour, wire.DeviceReport{Clock: at(hour)}, "in_doubt till:not_heard_since"},
		{"a slow clock still dates receipts in the day", hour, wire.DeviceReport{Clock: at(-hour)}, "in_doubt till:clock_behind"},
		{"a fast clock dates a row too late", hour, wire.DeviceReport{Pending: 1, OldestUnsentAt: at(hour), Clock: at(4 * hour)}, "in_doubt till:has_unsent"},
		{"a slow clock dates a row in the day", 4 * hour, wire.DeviceReport{Pending: 1, OldestUnsentAt: at(-hour), Clock: at(hour)}, "in_doubt till:has_unsent"},
		{"a stuck receipt with no readable time", hour, wire.DeviceReport{Stuck: 1, OldestUnsentAt: at(hour), Unsent: []wire.UnsentRows{{Kind: "sale", Count: 1}}}, "in_doubt till:has_unsent"},
		{"only a movement is stuck", hour, wire.DeviceReport{Stuck: 1, Unsent: []wire.UnsentRows{{Kind: "stock-movement", Count: 1}}}, "complete"},
		{"rows that no kind accounts for", hour, wire.DeviceReport{Stuck: 2, Unsent: []wire.UnsentRows{{Kind: "event", Count: 1}}}, "in_doubt till:has_unsent"},
		{"a receipt of the day was discarded", hour, wire.DeviceReport{Discarded: []wire.DiscardedRecords{{Kind: "sale", Count: 1, From: at(-hour), To: at(-hour)}}}, "discarded"},
		{"only others were discarded", hour, wire.DeviceReport{Discarded: []wire.DiscardedRecords{
			{Kind: "sale", Count: 1, From: at(0), To: at(0)}, {Kind: "sale", Count: 9, From: at(-99 * hour), To: at(-25 * hour)}, {Kind: "shift", Count: 1, From: at(-hour), To: at(-hour)},
		}}, "complete"},
		{"a clock centuries ahead", hour, wire.DeviceReport{Pending: 1, OldestUnsentAt: "2999-01-01T00:00:00Z", Clock: "2999-01-02T00:00:00Z"}, "in_doubt till:has_unsent"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShop(t)
			c.report.DeviceID = "till"
			s.report("north", c.arrives, c.report)
			s.dayIs(5*hour, c.want)
		})
	}
}

func TestADayWaitsForEveryTillOfItsBranchAndForNoPhone(t *testing.T) {
	s := newShop(t)
	s.report("south", -time.Hour, wire.DeviceReport{DeviceID: "elsewhere", Stuck: 1})
	s.report("north", -time.Hour, wire.DeviceReport{DeviceID: "phone", Stuck: 1, Kinds: []string{"event"}})
	s.dayIs(time.Hour, "unknown")

	s.report("north", -time.Hour, wire.DeviceReport{DeviceID: "a", Name: "till-1", Kinds: []string{"event", "sale"}})
	s.report("north", -time.Hour, wire.DeviceReport{DeviceID: "a", Name: "till-1", Kinds: []string{"event"}}) // Its receipts were pruned.
	s.report("north", -time.Hour, wire.DeviceReport{DeviceID: "b", Name: "till-2", Stuck: 1})
	s.dayIs(-time.Minute, "not_over till-2:has_unsent")
	s.dayIs(time.Hour, "in_doubt till-2:has_unsent till-1:not_heard_since")

	s.report("north", time.Hour, wire.DeviceReport{DeviceID: "b", Name: "till-2"})
	s.dayIs(time.Hour, "in_doubt till-1:not_heard_since")
	if err := s.Forget(t.Context(), "acme", "a"); err != nil {
		t.Fatal(err)
	}
	s.dayIs(time.Hour, "complete")
}

func TestASilentTillIsInDoubtBeforeTheDayIsOver(t *testing.T) {
	s := newShop(t)
	s.report("north", -50*time.Hour, wire.DeviceReport{DeviceID: "till"})
	s.dayIs(-2*time.Hour, "not_over")
	s.dayIs(-time.Hour, "not_over till:gone_silent")
}

func TestNoDayIsCompleteWhileAReportCannotBeRead(t *testing.T) {
	s := newShop(t)
	s.report("north", time.Hour, wire.DeviceReport{DeviceID: "sound"})
	damaged := store.Item{Key: store.Key{Partition: "device|acme", Sort: "damaged"}, Rev: store.NewRev(), Body: []byte{1}}
	if err := s.Table.Put(t.Context(), store.Put{Item: damaged, If: store.Any}); err != nil {
		t.Fatal(err)
	}
	s.dayIs(time.Hour, "unknown")
	if err := s.Forget(t.Context(), "acme", "damaged"); err != nil {
		t.Fatal(err)
	}
	s.dayIs(time.Hour, "complete")
}

// laggingIndex keeps every entry that it has ever returned, as DynamoDB's may for a while.
type laggingIndex struct {
	store.Table
	kept []store.Item
}

func (l *laggingIndex) QueryIndex(ctx context.Context, r store.Range) (store.Page, error) {
	page, err := l.Table.QueryIndex(ctx, r)
	l.kept = append(l.kept, page.Items...)
	return store.Page{Items: slices.Clone(l.kept)}, err
}

func TestALaggingIndexListsNoMendedDeviceAndNoneTwice(t *testing.T) {
	s := newShop(t)
	s.Table = &laggingIndex{Table: s.Table}
	s.report("north", 0, wire.DeviceReport{DeviceID: "mended", Stuck: 1})
	s.report("north", 0, wire.DeviceReport{DeviceID: "worse", Stuck: 1})
	if _, err := s.ListStuck(t.Context(), paging.Request{}); err != nil {
		t.Fatal(err)
	}
	s.report("north", time.Minute, wire.DeviceReport{DeviceID: "mended"})
	s.report("north", time.Minute, wire.DeviceReport{DeviceID: "worse", Stuck: 2})
	list, err := s.ListStuck(t.Context(), paging.Request{})
	if err != nil || len(list.Devices) != 1 || list.Devices[0].Stuck != 2 {
		t.Errorf("the stuck devices are %+v, with error %v", list.Devices, err)
	}
}

func TestADeviceWithNoBranchIsATillOnlyOnceItHasHeldASale(t *testing.T) {
	s := newShop(t)
	s.branch = ""
	s.report("", time.Hour, wire.DeviceReport{DeviceID: "till", Kinds: []string{"sale"}})
	s.report("", -time.Hour, wire.DeviceReport{DeviceID: "empty phone"})
	s.report("", -time.Hour, wire.DeviceReport{DeviceID: "tablet", Stuck: 1, Kinds: []string{"inspection", "stock-movement"}})
	s.dayIs(time.Hour, "complete")
}

func TestATillWhoseClockIsDaysSlowIsNamedToday(t *testing.T) {
	s := newShop(t)
	s.report("north", -3*time.Hour, wire.DeviceReport{DeviceID: "till", Clock: at(-75 * time.Hour)})
	s.dayIs(-time.Hour, "not_over till:clock_off")
}

func TestStockIsInDoubtWhileAMovementIsUnsent(t *testing.T) {
	for kind, want := range map[string]devices.Verdict{"sale": devices.Complete, "stock-movement": devices.InDoubt} {
		s := newShop(t)
		s.report("north", 0, wire.DeviceReport{DeviceID: "till", Stuck: 1, Unsent: []wire.UnsentRows{{Kind: kind, Count: 1, OldestAt: at(0)}}})
		tills, err := s.Tills(t.Context(), "acme")
		if got := tills.Stock("north").Verdict; err != nil || got != want {
			t.Errorf("with a stuck %s, stock is %s (%v)", kind, got, err)
		}
	}
}
