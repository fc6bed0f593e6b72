package service_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	makeCode  = "POST /v1/pairings"
	pair      = "POST " + wire.PairPath
	renew     = "POST " + wire.RenewPath
	addBlock  = "POST /v1/blocks"
	liftBlock = "POST /v1/blocks:lift"
	whoAmI    = "GET " + wire.WhoAmIPath
)

// signedWorld is a world with real tokens and a log.
type signedWorld struct {
	*world
	trust                       auth.Config
	log                         bytes.Buffer
	till, owner, auditor, admin string
}

func newSignedWorld(t *testing.T) *signedWorld {
	w := &signedWorld{world: newWorld(t)}
	w.trust = auth.Config{Secrets: []string{strings.Repeat("s", auth.MinSecretBytes)}, Now: w.Now}
	var err error
	w.Verifier, err = auth.New(w.trust)
	w.must(err)
	w.Signer, w.Log = w.trust.Signer(), slog.New(slog.NewJSONHandler(&w.log, nil))
	w.till, w.owner = w.token("till-1", auth.Device, "acme"), w.token("ann", auth.Owner, "acme")
	w.auditor, w.admin = w.token("sam", auth.Auditor, ""), w.token("root", auth.Admin, "acme")
	return w
}

func (w *signedWorld) token(sub string, role auth.Role, account string) string {
	token, err := w.trust.Sign(auth.Principal{Subject: sub, Role: role, Account: account, Branch: "north"}, began.AddDate(9, 0, 0))
	w.must(err)
	return token
}

func (w *signedWorld) newCode() string {
	return decode[access.Code](w.world, w.expect(http.StatusOK, w.owner, makeCode+"?branch=south", `{"name":"till-2"}`)).Code
}

func pairing(code, deviceID string) string {
	return fmt.Sprintf(`{"code":%q,"deviceId":%q}`, code, deviceID)
}

func (w *signedWorld) paired() wire.Paired {
	return decode[wire.Paired](w.world, w.expect(http.StatusOK, "", pair, pairing(w.newCode(), "d")))
}

func blocking(sub string) string { return fmt.Sprintf(`{"sub":%q,"reason":"it was stolen"}`, sub) }

func (w *signedWorld) isBlocked(token, line string) {
	w.Helper()
	reply := w.expect(http.StatusForbidden, token, line, "{}")
	w.has(reply, `"code":"blocked"`)
	w.lacks(reply, "stolen")
}

func TestACodePairsOneDeviceForFifteenMinutes(t *testing.T) {
	w := newSignedWorld(t)
	code, late := w.newCode(), w.newCode()
	stored := w.storedText()
	w.expect(http.StatusUnauthorized, "", pair, pairing("AAAAA-AAAAA", "thief"))
	w.expect(http.StatusBadRequest, "", pair, pairing(code, ""))
	w.expect(http.StatusRequestEntityTooLarge, "", pair, pairing(code, strings.Repeat("x", 5000)))
	w.sameText(w.storedText(), stored, "wrong tries")

	typed := " " + strings.NewReplacer("-", " – ", "0", "o", "1", "l").Replace(strings.ToLower(code)) + "\n"
	first := decode[wire.Paired](w.world, w.expect(http.StatusOK, "", pair, pairing(typed, "d1")))
	w.has(w.expect(http.StatusOK, first.Token, whoAmI, ""), `"account":"acme","branch":"south","sub":"till-2-`, `"role":"device"`)
	w.expect(http.StatusUnauthorized, "", pair, pairing(code, "d2"))
	w.now = w.now.Add(access.CodeLife - time.Second)
	w.has(w.expect(http.StatusOK, "", pair, pairing(code, "d1")), first.Subject)
	w.lacks(w.storedText()+w.log.String(), code, strings.ReplaceAll(code, "-", ""), first.Token)

	w.now = w.now.Add(time.Second)
	w.expect(http.StatusUnauthorized, "", pair, pairing(late, "d3"))
	same(w.world, "two devices of one name share a sub", w.paired().Subject == first.Subject, false)
	same(w.world, "codes still stored", len(w.items("pairings")), 1)
}

func TestOfTwoDevicesThatRaceForACodeOneIsPaired(t *testing.T) {
	w := newSignedWorld(t)
	code := w.newCode()
	w.intercept = func(operation string, call func() error) error {
		if strings.HasPrefix(strings.ToLower(operation), "put") {
			w.intercept = nil
			w.expect(http.StatusOK, "", pair, pairing(code, "quick"))
		}
		return call()
	}
	w.expect(http.StatusUnauthorized, "", pair, pairing(code, "slow"))
}

func TestAPairedDeviceRenewsItsTokenAndOutlastsARestore(t *testing.T) {
	w := newSignedWorld(t)
	restore := w.backUpTable()
	first := w.paired()
	restore()
	w.now = w.now.Add(399 * day)
	renewed := decode[wire.Paired](w.world, w.expect(http.StatusOK, first.Token, renew+"?branch=elsewhere", ""))
	w.now = w.now.Add(399 * day)
	w.expect(http.StatusUnauthorized, first.Token, renew, "")
	w.has(w.expect(http.StatusOK, renewed.Token, renew, ""), first.Subject, `"branch":"south"`)
}

func TestWithOnlyAnIssuerPairingSaysThatItIsOff(t *testing.T) {
	w := newSignedWorld(t)
	w.Signer = auth.Config{Issuer: auth.Issuer{Name: "http://127.0.0.1"}}.Signer()
	w.has(w.expect(http.StatusConflict, w.owner, makeCode, "{}"), "pairing is off")
	w.has(w.expect(http.StatusConflict, "", pair, pairing("AAAAA-AAAAA", "d")), wire.CodePairingOff)
}

func TestEachRoleMayUseOnlyItsRoutesOfAccess(t *testing.T) {
	w := newSignedWorld(t)
	tokens := map[string]string{
		"device": w.till, "paired": w.paired().Token, "owner": w.owner, "auditor": w.auditor, "admin": w.admin,
		"stranger": w.token("eve", auth.Owner, "other"),
	}
	for line, allowed := range map[string]string{
		makeCode: "owner admin", renew: "paired", "GET /v1/blocks": "owner auditor admin", addBlock: "owner admin", liftBlock: "owner admin",
	} {
		for name, token := range tokens {
			method, path, _ := strings.Cut(line, " ")
			status := w.serve(request(token, method, path+"?account=acme", blocking("for the "+name))).Code
			if want := strings.Contains(allowed, name); want && status/100 != 2 || !want && status != http.StatusForbidden {
				t.Errorf("%s as %s: %d", line, name, status)
			}
		}
	}
}

func TestABlockedDeviceIsRefusedEverywhereUntilTheBlockIsLifted(t *testing.T) {
	w := newSignedWorld(t)
	stolen := w.paired()
	w.expect(http.StatusNoContent, w.owner, addBlock, blocking(stolen.Subject))
	w.now = w.now.Add(time.Minute)
	w.expect(http.StatusNoContent, w.owner, addBlock, `{"sub":"`+stolen.Subject+`","reason":"again"}`)
	same(w.world, "the list", w.expect(http.StatusOK, w.owner, "GET /v1/blocks", ""),
		`{"blocks":[{"sub":"`+stolen.Subject+`","reason":"it was stolen","by":"ann","at":"2026-03-10T12:00:00.000Z"}]}`)

	doc, err := spec()
	w.must(err)
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if operation.Security == nil {
				w.isBlocked(stolen.Token, method+" "+path)
			}
		}
	}
	w.expect(http.StatusOK, w.till, pushSales, sale("another till's", "1"))
	w.expect(http.StatusOK, w.token(stolen.Subject, auth.Device, "other"), pushSales, sale("another account's", "1"))

	w.expect(http.StatusNoContent, w.owner, liftBlock, blocking(stolen.Subject))
	w.expect(http.StatusNoContent, w.owner, liftBlock, blocking(stolen.Subject))
	w.expect(http.StatusOK, stolen.Token, pushSales, sale("s", "1"))
}

func TestAnOwnerBlocksOnlyDevicesAndLiftsNoAdminsBlock(t *testing.T) {
	w := newSignedWorld(t)
	for _, sub := range []string{"root", "ann", "sam", "till-1"} {
		w.expect(http.StatusNoContent, w.owner, addBlock, blocking(sub))
	}
	for _, token := range []string{w.admin, w.owner, w.auditor} {
		w.expect(http.StatusOK, token, "GET /v1/runs?account=acme", "")
	}
	w.expect(http.StatusForbidden, w.owner, addBlock, `{"reason":"all"}`)

	w.expect(http.StatusNoContent, w.admin, addBlock, blocking("till-1"))
	w.has(w.expect(http.StatusForbidden, w.owner, liftBlock, blocking("till-1")), "only an admin")
	w.expect(http.StatusNoContent, w.admin, liftBlock, blocking("till-1"))
	w.expect(http.StatusOK, w.till, whoAmI, "")

	w.expect(http.StatusNoContent, w.admin, addBlock, blocking("ann"))
	w.expect(http.StatusNoContent, w.admin, addBlock, blocking("sam"))
	w.isBlocked(w.owner, liftBlock)
	w.isBlocked(w.auditor, "GET /v1/runs?account=acme")
	w.has(w.expect(http.StatusBadRequest, w.admin, addBlock, blocking("root")), "your own sub")
}

func TestStaffWhoAreBlockedInOneAccountCannotReadItThroughAllAccounts(t *testing.T) {
	w := newSignedWorld(t)
	restore := w.backUpTable()
	for _, account := range []string{"acme", "other"} {
		w.expect(http.StatusNoContent, w.admin, addBlock+"?account="+account, blocking("sam"))
	}
	w.isBlocked(w.auditor, "GET /v1/accounts/export/events")
	w.expect(http.StatusOK, w.token("sam", auth.Device, "third"), whoAmI, "")

	restore()
	w.soundTask("repeat-erasures")
	w.expect(http.StatusNoContent, w.admin, liftBlock+"?account=acme", blocking("sam"))
	w.isBlocked(w.auditor, "GET /v1/review")
	w.expect(http.StatusNoContent, w.admin, liftBlock+"?account=other", blocking("sam"))
	w.expect(http.StatusOK, w.auditor, "GET /v1/review", "")
}

func TestABlockOfAnAccountStopsAllButStaff(t *testing.T) {
	w := newSignedWorld(t)
	code := w.newCode()
	for _, mistake := range []string{blocking(""), `{"sub":null,"reason":"r"}`, `{"subject":"till-1","reason":"r"}`, `{"reason":" "}`} {
		w.expect(http.StatusBadRequest, w.admin, addBlock, mistake)
	}
	w.expect(http.StatusNoContent, w.admin, addBlock, `{"reason":"abuse"}`)
	w.isBlocked(w.till, pushSales)
	w.isBlocked(w.owner, "GET /v1/blocks")
	w.has(w.expect(http.StatusForbidden, "", pair, pairing(code, "d")), "this account is blocked")
	w.has(w.expect(http.StatusOK, w.auditor, "GET /v1/blocks?account=acme", ""), `[{"reason":"abuse","by":"root"`)
	w.expect(http.StatusNoContent, w.admin, liftBlock, "{}")
	w.expect(http.StatusOK, "", pair, pairing(code, "another"))
}

func TestAnOwnerCannotFillTheRoomThatAnAdminNeeds(t *testing.T) {
	w := newSignedWorld(t)
	status, reason := http.StatusNoContent, strings.Repeat("🧾", access.MaxReasonChars)
	for i := 0; status == http.StatusNoContent; i++ {
		status = w.serve(request(w.owner, http.MethodPost, "/v1/blocks", fmt.Sprintf(`{"sub":"%d","reason":%q}`, i, reason))).Code
	}
	same(w.world, "the status at the limit", status, http.StatusRequestEntityTooLarge)
	w.expect(http.StatusNoContent, w.admin, addBlock, fmt.Sprintf(`{"reason":%q}`, reason))
}

func TestBlocksAndLiftsOutlastARestoreAndDamage(t *testing.T) {
	w := newSignedWorld(t)
	lifted := w.token("lifted", auth.Device, "acme")
	w.expect(http.StatusNoContent, w.owner, addBlock, blocking("lifted"))
	restore := w.backUpTable()
	w.now = w.now.Add(-time.Hour) // A clock that is put back must not reorder them.
	w.expect(http.StatusNoContent, w.owner, liftBlock, blocking("lifted"))
	w.expect(http.StatusNoContent, w.owner, addBlock, blocking("till-1"))
	listed := w.expect(http.StatusOK, w.owner, "GET /v1/blocks", "")
	restore()
	same(w.world, "decisions repeated", w.task("repeat-erasures").Erasures.Blocks, 2)
	w.isBlocked(w.till, pushSales)
	w.expect(http.StatusOK, lifted, whoAmI, "")

	w.damage(w.items("blocks")[0])
	w.expect(http.StatusServiceUnavailable, w.till, pushSales, sale("s", "1"))
	w.soundTask("repeat-erasures")
	same(w.world, "the list", w.expect(http.StatusOK, w.owner, "GET /v1/blocks", ""), listed)
	w.newCode()
	w.soundTask("check")
}

func TestALiftBetweenARestoreAndItsRepeatStands(t *testing.T) {
	w := newSignedWorld(t)
	restore := w.backUpTable()
	w.expect(http.StatusNoContent, w.owner, addBlock, blocking("till-1"))
	restore()
	w.expect(http.StatusNoContent, w.owner, liftBlock, blocking("till-1"))
	w.soundTask("repeat-erasures")
	w.expect(http.StatusOK, w.till, whoAmI, "")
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
		wire.SalesPath:        func(n string) string { return sale(n, "1") },
		wire.EventsPath:       func(n string) string { return list("events", steps(n, 1, 2)...) },
		wire.DeviceReportPath: func(n string) string { return `{"deviceId":"` + n + `","pending":0,"stuck":0}` },
	} {
		w := newSignedWorld(t)
		cloud, table := w.Config, &slowBlocks{Table: w.table, otherRead: make(chan struct{})}
		cloud.Table, cloud.Concurrency, cloud.BlocksLife = table, 4, access.CloudLife
		function := service.Uploads(cloud)
		upload := func(n string) int {
			reply := httptest.NewRecorder()
			function.ServeHTTP(reply, request(w.till, http.MethodPost, path, body(n)))
			return reply.Code
		}
		same(w.world, "two uploads, and their reads of blocks", []int{upload("a") / 100, upload("b") / 100, table.reads}, []int{2, 2, 1})

		w.expect(http.StatusNoContent, w.owner, addBlock, blocking("till-1"))
		w.now = w.now.Add(time.Minute)
		table.otherRead, table.once = make(chan struct{}), sync.Once{}
		stored := w.storedText()
		same(w.world, "uploads under the block", []int{upload("c"), upload("d"), table.reads}, []int{http.StatusForbidden, http.StatusForbidden, 2})
		w.sameText(w.storedText(), stored, "uploads under a block")
		w.lacks(w.log.String(), `"level":"ERROR"`)
	}
}

func TestARecordNamesTheSubThatFirstSentIt(t *testing.T) {
	w := newSignedWorld(t)
	other := w.token("till-2", auth.Device, "acme")
	w.expect(http.StatusOK, w.till, pushSales, sale("early", "1"))
	w.now = w.now.Add(time.Hour)
	w.expect(http.StatusOK, w.till, pushSales, sale("refund", `-5000,"received_by":"till-2"`))
	w.expect(http.StatusOK, other, pushSales, list("sales", sale("early", "1"), sale("honest", "1")))
	w.expect(http.StatusOK, w.token("", auth.Device, "acme"), pushSales, sale("nameless", `1,"received_by":"till-2"`))
	w.expect(http.StatusOK, w.owner, "POST /v1/sales:void", `{"local_id":"refund","note":"not ours"}`)

	senders := func(query string) (found []string) {
		type sent struct {
			ID string `json:"local_id"`
			By string `json:"received_by"`
		}
		for _, s := range decode[struct{ Sales []sent }](w.world, w.expect(http.StatusOK, w.owner, "GET /v1/sales?arrivals=true"+query, "")).Sales {
			found = append(found, s.ID+" "+s.By)
		}
		return found
	}
	same(w.world, "one with no sub", senders("&prefix=n"), []string{"nameless "})
	same(w.world, "one sender's", senders("&received_by=till-1"), []string{"early till-1", "refund till-1"})
	same(w.world, "since a time", senders("&received_by=till-1&since=2026-03-10T12:30:00Z"), []string{"refund till-1"})
	w.wait(time.Hour)
	w.has(w.expect(http.StatusOK, w.owner, "GET /v1/export/sales", ""), `"received_by":"till-1"`)

	w.newCode()
	w.expect(http.StatusAccepted, w.admin, "DELETE /v1/accounts/acme", "")
	w.finishErasures()
	w.lacks(w.storedText(), "till-1", "till-2")
}

func TestTheLogNamesStaffWhoReadOrChangeAnAccount(t *testing.T) {
	w := newSignedWorld(t)
	w.expect(http.StatusOK, w.owner, "GET /v1/runs", "")
	w.lacks(w.log.String(), `"sub"`)
	w.expect(http.StatusOK, w.auditor, "GET /v1/runs?account=globex", "")
	w.expect(http.StatusAccepted, w.admin, "DELETE /v1/accounts/initech", "")
	w.has(w.log.String(), `"account":"globex","sub":"sam"`, `"account":"initech","sub":"root"`)
}
