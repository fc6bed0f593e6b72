package service_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/rebuild"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestACheckOfManyAccountsFitsLambdasReplyAndMeetsEachOnce(t *testing.T) {
	const accounts, months, lambdaReplyBytes = 500, 20, 6_000_000
	w := newWorld(t)
	var events []string
	for seq := 1; seq <= months; seq++ {
		events = append(events, eventAt("a", seq, "Note", began.AddDate(0, -seq, 0), "{}"))
	}
	for i := range accounts {
		w.expect(http.StatusOK, fmt.Sprintf("device/shop-%03d/", i), "POST "+wire.EventsPath, list("events", events...))
	}
	w.derive()
	overcounted := []string{"shop-000", "shop-499"}
	for _, account := range overcounted {
		extra := usage.Tally{usage.CellOf(usage.Received, "2026-03"): {Events: 1}}
		w.miscount(ledger.OfRuns(0, account), extra.Counts())
	}

	// Each step starts from the reply of the one before, as a new invocation does.
	var check rebuild.Check
	scans := 0
	w.intercept = func(operation string, call func() error) error {
		if operation == "scan" {
			scans++
		}
		return call()
	}
	for !check.Done {
		w.must(service.Janitor(w.Config).Check(w.Context(), &check))
		reply, err := json.Marshal(check)
		w.must(err)
		if len(reply) > lambdaReplyBytes {
			t.Fatalf("the reply has %d bytes", len(reply))
		}
		check = decode[rebuild.Check](w, string(reply))
	}
	var differing []string
	for _, difference := range check.Differences {
		differing = append(differing, difference.Account)
	}
	same(w, "runs checked", check.Runs, accounts)
	same(w, "accounts that differ", differing, overcounted)
	pages := len(w.items(""))/2000 + 1
	same(w, "scans of the table", scans/pages, 1)
}
