package outbox_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const goldenImport = "testdata/import-v2.db"

var writeGoldenImport = flag.Bool("write-golden-import", false, "write "+goldenImport+"; a released format's sample must never change")

// newImport returns an admin with a closed import of two events, neither of them sent.
func newImport(t *testing.T) *device {
	d := newDeviceOf(t, outbox.Owner("acme", ""))
	d.path += ".import"
	d.token = must(signer.Sign(auth.Principal{Subject: "test", Account: "acme", Role: auth.Admin}, time.Now().Add(time.Hour)))
	d.start(outbox.Options{Import: true})
	d.add(outbox.Event, event("r", 1, "{}"), event("r", 2, "{}"))
	ok(d.box.Close())
	return d
}

func TestAnImportStaysOneHoweverItIsOpened(t *testing.T) {
	d := newImport(t)
	if *writeGoldenImport {
		ok(os.WriteFile(goldenImport, must(os.ReadFile(d.path)), 0o644))
	}
	fresh := must(os.ReadFile(d.path))
	for name, file := range map[string][]byte{"a new file": fresh, "version 1": must(os.ReadFile("testdata/import-v1.db")), "version 2": must(os.ReadFile(goldenImport))} {
		ok(os.WriteFile(d.path, file, 0o600))
		d.service, d.requests, d.reports = newService(), nil, true
		d.start(outbox.Options{})
		d.sync()
		must(d.up.Finish(t.Context()))
		d.wantHeld("/v1/runs/r/events", 2)
		if d.wantRequests(1); d.requests[0].URL.Path != wire.ImportPath {
			t.Errorf("%s went to %s", name, d.requests[0].URL.Path)
		}
		wantError(t, d.box.Add(t.Context(), outbox.Sale, []byte(sale("a"))), outbox.ErrNotAllowed)
		ok(d.box.Close())
	}
}

func TestAnOrdinaryOutboxNeverBecomesAnImport(t *testing.T) {
	d := newDevice(t)
	_, err := outbox.Open(d.path, outbox.Options{Owner: d.owner, Import: true})
	wantError(t, err, outbox.ErrNotAllowed)
	if d.start(outbox.Options{}); d.box.IsImport() {
		t.Error("the file is an import")
	}
}

func TestAnImportStaysOneWhicheverPageIsLost(t *testing.T) {
	sound := must(os.ReadFile(newImport(t).path))
	// The first page has the version, and some later one has the mark.
	for start := 0; start < len(sound); start += pageBytes {
		t.Run(fmt.Sprint("page ", start/pageBytes+1), func(t *testing.T) {
			file := slices.Clone(sound)
			clear(file[start : start+pageBytes])
			if d, _ := salvaged(t, file); !d.box.IsImport() {
				t.Error("the salvaged file is an ordinary outbox")
			}
		})
	}
}
