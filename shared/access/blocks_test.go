package access_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func newCode(w *st.SignedWorld) string {
	return st.Decode[access.Code](w.World, w.Expect(http.StatusOK, w.Owner, st.MakeCode+"?branch=south", `{"name":"till-2"}`)).Code
}

func paired(w *st.SignedWorld) wire.Paired {
	return st.Decode[wire.Paired](w.World, w.Expect(http.StatusOK, "", st.Pair, st.Pairing(newCode(w), "d")))
}

func blocking(sub string) string { return fmt.Sprintf(`{"sub":%q,"reason":"it was stolen"}`, sub) }

func TestABlockedDeviceIsRefusedEverywhereUntilTheBlockIsLifted(t *testing.T) {
	w := st.NewSignedWorld(t)
	stolen := paired(w)
	w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking(stolen.Subject))
	w.Clock = w.Clock.Add(time.Minute)
	w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, `{"sub":"`+stolen.Subject+`","reason":"again"}`)
	st.Same(w.World, "the list", w.Expect(http.StatusOK, w.Owner, "GET /v1/blocks", ""),
		`{"blocks":[{"sub":"`+stolen.Subject+`","reason":"it was stolen","by":"ann","at":"2026-03-10T12:00:00.000Z"}]}`)

	doc, err := st.Spec()
	w.Must(err)
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.Security == nil {
				w.IsBlocked(stolen.Token, method+" "+path)
			}
		}
	}
	w.Expect(http.StatusOK, w.Till, st.PushSales, st.Sale("another till's", "1"))
	w.Expect(http.StatusOK, w.Token(stolen.Subject, auth.Device, "other"), st.PushSales, st.Sale("another account's", "1"))

	w.Expect(http.StatusNoContent, w.Owner, st.LiftBlock, blocking(stolen.Subject))
	w.Expect(http.StatusNoContent, w.Owner, st.LiftBlock, blocking(stolen.Subject))
	w.Expect(http.StatusOK, stolen.Token, st.PushSales, st.Sale("s", "1"))
}

func TestAnOwnerBlocksOnlyDevicesAndLiftsNoAdminsBlock(t *testing.T) {
	w := st.NewSignedWorld(t)
	for _, sub := range []string{"root", "ann", "sam", "till-1"} {
		w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking(sub))
	}
	for _, token := range []string{w.Admin, w.Owner, w.Auditor} {
		w.Expect(http.StatusOK, token, "GET /v1/runs?account=acme", "")
	}
	w.Expect(http.StatusForbidden, w.Owner, st.AddBlock, `{"reason":"all"}`)

	w.Expect(http.StatusNoContent, w.Admin, st.AddBlock, blocking("till-1"))
	w.Has(w.Expect(http.StatusForbidden, w.Owner, st.LiftBlock, blocking("till-1")), "only an admin")
	w.Expect(http.StatusNoContent, w.Admin, st.LiftBlock, blocking("till-1"))
	w.Expect(http.StatusOK, w.Till, st.WhoAmI, "")

	w.Expect(http.StatusNoContent, w.Admin, st.AddBlock, blocking("ann"))
	w.Expect(http.StatusNoContent, w.Admin, st.AddBlock, blocking("sam"))
	w.IsBlocked(w.Owner, st.LiftBlock)
	w.IsBlocked(w.Auditor, "GET /v1/runs?account=acme")
	w.Has(w.Expect(http.StatusBadRequest, w.Admin, st.AddBlock, blocking("root")), "your own sub")
}

func TestStaffWhoAreBlockedInOneAccountCannotReadItThroughAllAccounts(t *testing.T) {
	w := st.NewSignedWorld(t)
	restore := w.BackUpTable()
	for _, account := range []string{"acme", "other"} {
		w.Expect(http.StatusNoContent, w.Admin, st.AddBlock+"?account="+account, blocking("sam"))
	}
	w.IsBlocked(w.Auditor, "GET /v1/accounts/export/events")
	w.Expect(http.StatusOK, w.Token("sam", auth.Device, "third"), st.WhoAmI, "")

	restore()
	w.SoundTask("repeat-erasures")
	w.Expect(http.StatusNoContent, w.Admin, st.LiftBlock+"?account=acme", blocking("sam"))
	w.IsBlocked(w.Auditor, "GET /v1/review")
	w.Expect(http.StatusNoContent, w.Admin, st.LiftBlock+"?account=other", blocking("sam"))
	w.Expect(http.StatusOK, w.Auditor, "GET /v1/review", "")
}

func TestABlockOfAnAccountStopsAllButStaff(t *testing.T) {
	w := st.NewSignedWorld(t)
	code := newCode(w)
	for _, mistake := range []string{blocking(""), `{"sub":null,"reason":"r"}`, `{"subject":"till-1","reason":"r"}`, `{"reason":" "}`} {
		w.Expect(http.StatusBadRequest, w.Admin, st.AddBlock, mistake)
	}
	w.Expect(http.StatusNoContent, w.Admin, st.AddBlock, `{"reason":"abuse"}`)
	w.IsBlocked(w.Till, st.PushSales)
	w.IsBlocked(w.Owner, "GET /v1/blocks")
	w.Has(w.Expect(http.StatusForbidden, "", st.Pair, st.Pairing(code, "d")), "this account is blocked")
	w.Has(w.Expect(http.StatusOK, w.Auditor, "GET /v1/blocks?account=acme", ""), `[{"reason":"abuse","by":"root"`)
	w.Expect(http.StatusNoContent, w.Admin, st.LiftBlock, "{}")
	w.Expect(http.StatusOK, "", st.Pair, st.Pairing(code, "another"))
}

func TestAnOwnerCannotFillTheRoomThatAnAdminNeeds(t *testing.T) {
	w := st.NewSignedWorld(t)
	status, reason := http.StatusNoContent, strings.Repeat("🧾", access.MaxReasonChars)
	for i := 0; status == http.StatusNoContent; i++ {
		status = w.Serve(st.Request(w.Owner, http.MethodPost, "/v1/blocks", fmt.Sprintf(`{"sub":"%d","reason":%q}`, i, reason))).Code
	}
	st.Same(w.World, "the status at the limit", status, http.StatusRequestEntityTooLarge)
	w.Expect(http.StatusNoContent, w.Admin, st.AddBlock, fmt.Sprintf(`{"reason":%q}`, reason))
}

func TestBlocksAndLiftsOutlastARestoreAndDamage(t *testing.T) {
	w := st.NewSignedWorld(t)
	lifted := w.Token("lifted", auth.Device, "acme")
	w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking("lifted"))
	restore := w.BackUpTable()
	w.Clock = w.Clock.Add(-time.Hour) // A clock that is put back must not reorder them.
	w.Expect(http.StatusNoContent, w.Owner, st.LiftBlock, blocking("lifted"))
	w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking("till-1"))
	listed := w.Expect(http.StatusOK, w.Owner, "GET /v1/blocks", "")
	restore()
	st.Same(w.World, "decisions repeated", w.Task("repeat-erasures").Erasures.Blocks, 2)
	w.IsBlocked(w.Till, st.PushSales)
	w.Expect(http.StatusOK, lifted, st.WhoAmI, "")

	w.Damage(w.Items("blocks")[0])
	w.Expect(http.StatusServiceUnavailable, w.Till, st.PushSales, st.Sale("s", "1"))
	w.SoundTask("repeat-erasures")
	st.Same(w.World, "the list", w.Expect(http.StatusOK, w.Owner, "GET /v1/blocks", ""), listed)
	newCode(w)
	w.SoundTask("check")
}

func TestALiftBetweenARestoreAndItsRepeatStands(t *testing.T) {
	w := st.NewSignedWorld(t)
	restore := w.BackUpTable()
	w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking("till-1"))
	restore()
	w.Expect(http.StatusNoContent, w.Owner, st.LiftBlock, blocking("till-1"))
	w.SoundTask("repeat-erasures")
	w.Expect(http.StatusOK, w.Till, st.WhoAmI, "")
}

// slowBlocks answers a read of blocks only once another read has begun.
type slowBlocks struct {
	store.Table
	otherRead chan struct{}
	once      sync.Once
	reads     int
}

func (t *slowBlocks) Get(ctx context.Context, keys ...store.Key) ([]store.Item, error) {
	if !strings.HasPrefix(keys[0].Partition, "blocks") {
		t.once.Do(func() { close(t.otherRead) })
		return t.Table.Get(ctx, keys...)
	}
	t.reads++
	<-t.otherRead
	return t.Table.Get(ctx, keys...)
}

func (t *slowBlocks) Query(ctx context.Context, r store.Range) (store.Page, error) {
	t.once.Do(func() { close(t.otherRead) })
	return t.Table.Query(ctx, r)
}

func TestOnAWSBlocksAreReadBesideAnUploadsFirstReadAndHoldWithinAMinute(t *testing.T) {
	for path, body := range map[string]func(n string) string{
		wire.SalesPath:        func(n string) string { return st.Sale(n, "1") },
		wire.EventsPath:       func(n string) string { return st.List("events", st.Steps(n, 1, 2)...) },
		wire.DeviceReportPath: func(n string) string { return `{"deviceId":"` + n + `","pending":0,"stuck":0}` },
	} {
		w := st.NewSignedWorld(t)
		cloud, table := w.Config, &slowBlocks{Table: w.MemTable, otherRead: make(chan struct{})}
		cloud.Table, cloud.Concurrency, cloud.BlocksLife = table, 4, access.CloudLife
		function := service.Uploads(cloud)
		upload := func(n string) int {
			reply := httptest.NewRecorder()
			function.ServeHTTP(reply, st.Request(w.Till, http.MethodPost, path, body(n)))
			return reply.Code
		}
		st.Same(w.World, "two uploads, and their reads of blocks", []int{upload("a") / 100, upload("b") / 100, table.reads}, []int{2, 2, 1})

		w.Expect(http.StatusNoContent, w.Owner, st.AddBlock, blocking("till-1"))
		w.Clock = w.Clock.Add(time.Minute)
		table.otherRead, table.once = make(chan struct{}), sync.Once{}
		stored := w.StoredText()
		st.Same(w.World, "uploads under the block", []int{upload("c"), upload("d"), table.reads}, []int{http.StatusForbidden, http.StatusForbidden, 2})
		w.SameText(w.StoredText(), stored, "uploads under a block")
		w.Lacks(w.Logged.String(), `"level":"ERROR"`)
	}
}
