package outbox_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var writeGolden = flag.String("write-golden", "", "write testdata/NAME.db and NAME.json, the sample of a new file version")

// fillSample leaves a row in every state, an amendment and an open run.
func fillSample(d *device) {
	ctx, ids := d.Context(), 0
	d.start(outbox.Options{NewID: func() string { ids++; return eventID(ids) }})
	must(d.box.StartRun(ctx, "run-42", "restock"))
	d.add(outbox.Sale, invalidSale("rejected"), invalidSale("marked"), invalidSale("discarded"), invalidSale("amended"))
	d.sync()
	ok(d.box.MarkSent(ctx, d.row("marked").Key, "keyed in by hand"))
	ok(d.box.Discard(ctx, d.row("discarded").Key, "a test sale"))
	ok(d.box.Amend(ctx, d.row("amended").Key, []byte(sale("locked")), "mistyped"))
	d.token = "expired"
	d.sync()
	d.add(outbox.Sale, sale("stalled"))
	d.network = unreachable
	for range 5 {
		d.sync()
	}
	d.add(outbox.StockMovement, `{"local_id":"pending","occurred_at":"2026-03-01T09:00:00Z","product_id":"85123A","quantity":-6,"reason":"sale"}`)
}

func describe(d *device) []byte {
	type whole struct {
		outbox.Row
		Body    string        `json:"body"`
		History []outbox.Note `json:"history"`
	}
	var rows []whole
	for _, row := range must(d.box.List(d.Context(), outbox.Filter{})) {
		rows = append(rows, whole{row, string(row.Body), must(d.box.History(d.Context(), row.Key))})
	}
	return append(must(json.MarshalIndent(rows, "", " ")), '\n')
}

// openSample opens a copy of a file in testdata.
func (d *device) openSample(name string, opts outbox.Options) {
	d.path += "." + name
	ok(os.WriteFile(d.path, must(os.ReadFile("testdata/"+name+".db")), 0o600))
	d.start(opts)
}

func TestAFileOfEveryVersionOpensAndDrains(t *testing.T) {
	if name := filepath.Join("testdata", *writeGolden); *writeGolden != "" {
		d := newDevice(t)
		fillSample(d)
		ok(d.box.Exec(`VACUUM INTO ?`, name+".db"))
		ok(os.WriteFile(name+".json", describe(d), 0o644))
	}
	for _, name := range []string{"v1", "v2"} {
		t.Run(name, func(t *testing.T) {
			d := newDevice(t)
			d.openSample(name, outbox.Options{Owner: outbox.FirstToSignIn})
			if got := describe(d); !bytes.Equal(got, must(os.ReadFile("testdata/"+name+".json"))) {
				t.Errorf("the file reads as %s", got)
			}
			d.wantCounts(1, 3, 2)
			if !d.row("rejected").Correctable || !d.row("stalled").MayBeHeld || d.row("pending").MayBeHeld {
				t.Error("the file has forgotten which rows the service may hold")
			}
			_, err := outbox.Open(d.path, outbox.Options{Owner: outbox.Owner("other", "")})
			wantError(t, err, outbox.ErrWrongOwner)
			ok(must(d.box.ResumeRun(t.Context(), "run-42")).Finish(t.Context(), ""))
			d.sync()
			d.wantCounts(0, 1, 6)
			d.wantHeld("/v1/runs/run-42/events", 2)
		})
	}
}

// openVersion1 opens a copy of a released sample, after changing it with SQL.
func (d *device) openVersion1(name, change string) {
	d.path += "." + name
	ok(os.WriteFile(d.path, must(os.ReadFile("testdata/"+name+".db")), 0o600))
	db := must(sql.Open("sqlite", d.path))
	must(db.ExecContext(d.Context(), change))
	ok(db.Close())
	d.start(outbox.Options{})
}

func TestAnUpgradedFileSendsItsKeptRowsOnceMoreAndKnowsItsRecordsTimes(t *testing.T) {
	d := newDevice(t)
	d.reports, d.now = true, d.now.AddDate(0, 0, 10)
	d.openVersion1("v1", `DELETE FROM queued_events WHERE id = 'rejected'; UPDATE queued_events SET state = 'rejected' WHERE id = 'pending'`)
	reports := d.deliveredReports()
	d.pass(48 * time.Hour)
	d.wantHistory(eventID(1), outbox.ActionSent, outbox.ActionRepair, outbox.ActionSent)
	want := []wire.UnsentRows{{Kind: "stock-movement", Count: 1, OldestAt: "2026-03-01T09:00:00.000Z"}}
	if got := (*reports)[0].Unsent; !slices.Equal(got, want) {
		t.Errorf("unsent = %+v", got)
	}
}

func TestRowsThatVersion1ParkedForAWrongAddressWaitAgainAndKeepTheirIDs(t *testing.T) {
	d := newDevice(t)
	d.openVersion1("v1", `UPDATE queued_events SET state = 'rejected', code = 'not_found' WHERE id = 'stalled'`)
	wantError(t, d.box.Amend(t.Context(), d.row("stalled").Key, []byte(sale("new")), "why"), outbox.ErrNotAllowed)
	if d.step(); d.row("stalled").State != outbox.Sent {
		t.Errorf("row = %+v", d.row("stalled"))
	}
}

func TestATryThatVersion1DidNotRecordMayHaveStoredItsRow(t *testing.T) {
	d := newDevice(t)
	d.openVersion1("memory-v1", `UPDATE deliveries SET may_be_held = false; UPDATE queued_events SET tried_at = tried_at + 1 WHERE id = 'lost'`)
	if !d.row("lost").MayBeHeld || d.row("refused").MayBeHeld {
		t.Errorf("rows = %+v and %+v", d.row("lost"), d.row("refused"))
	}
}

func TestADamagedFileOfVersion1IsSalvagedAndThenUpgraded(t *testing.T) {
	sound := must(os.ReadFile("testdata/memory-v1.db"))
	for start := 0; start < len(sound); start += pageBytes {
		file := slices.Clone(sound)
		clear(file[start : start+pageBytes])
		d, result := salvaged(t, file)
		if d.sync(); len(d.bodies())+result.Lost != 3 || must(d.box.Counts(t.Context())).Sent != len(d.bodies()) {
			t.Errorf("without page %d: %+v, and rows %v", start/pageBytes+1, result, d.bodies())
		}
	}
}

func TestAFileThatIsNotOursIsRefusedAndUntouched(t *testing.T) {
	for change, want := range map[string]string{
		"PRAGMA user_version = 3":   "format version 3, from a newer Counterfoil",
		"PRAGMA application_id = 0": "not an outbox",
		"":                          "not a database",
	} {
		path := filepath.Join(t.TempDir(), "outbox.db")
		if change == "" {
			ok(os.WriteFile(path, []byte(sale("a")), 0o600))
		} else {
			box := must(outbox.Open(path, ofAcme))
			ok(box.Exec(change))
			ok(box.Close())
		}
		before := must(os.ReadFile(path))
		if _, err := outbox.Open(path, ofAcme); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		if !bytes.Equal(before, must(os.ReadFile(path))) || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
			t.Errorf("%q: the file was touched", change)
		}
	}
}

func TestManyMayCreateOneOddlyNamedFileAtOnce(t *testing.T) {
	d := newDevice(t)
	d.path += " é #%41&.db"
	var apps sync.WaitGroup
	for i := range 6 {
		apps.Go(func() {
			box := must(outbox.Open(d.path, ofAcme))
			defer box.Close()
			ok(box.Add(t.Context(), outbox.Sale, []byte(sale(fmt.Sprint(i)))))
		})
	}
	apps.Wait()
	d.start(outbox.Options{})
	d.wantCounts(6, 0, 0)
	if must(os.Stat(d.path)).Size() == 0 {
		t.Error("the rows went to another name")
	}
}

func TestTheLibraryImportsNothingOfAWSAndThePolicyNoIO(t *testing.T) {
	list := func(args ...string) []string {
		return strings.Fields(string(must(exec.Command("go", append([]string{"list"}, args...)...).Output())))
	}
	for _, pkg := range list("-deps", "./...") {
		if strings.HasPrefix(pkg, "github.com/aws/") {
			t.Errorf("outbox depends on %s", pkg)
		}
	}
	pure := []string{"encoding/json", "errors", "fmt", "slices", "time", "github.com/counterfoil/counterfoil/shared/wire"}
	for _, pkg := range list("-f", `{{join .Imports " "}}`, "./policy") {
		if !slices.Contains(pure, pkg) {
			t.Errorf("policy imports %s", pkg)
		}
	}
}
