package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fault is a defect that the simulator must find: one edit to one production file.
type fault struct {
	name     string
	file     string
	old, new string
}

var faults = []fault{
	{
		"trust any 200", "outbox/policy/judge.go",
		`	fate := judgeFailure(reply, len(req.IDs))`,
		`	fate := judgeFailure(reply, len(req.IDs))
		if reply.Status == 200 { fate = Fate{Verdict: Confirmed} }`,
	},
	{
		"mark a 4xx as sent", "outbox/policy/judge.go",
		`	fate := judgeFailure(reply, len(req.IDs))`,
		`	fate := judgeFailure(reply, len(req.IDs))
		if reply.Status/100 == 4 { fate = Fate{Verdict: Confirmed} }`,
	},
	{
		"park the rows of a refused request", "outbox/policy/judge.go",
		`return Fate{Refused, code, message}`, `return Fate{Park, code, message}`,
	},
	{
		"never wait longer than a second", "outbox/internal/machine/rules.go",
		`r.Backoff[min(max(failures, 1), len(r.Backoff))-1]`, `r.Backoff[0]`,
	},
	{
		"forget a lost reply", "outbox/internal/machine/settle.go",
		`if reply.Acknowledged || fate.Verdict == policy.TryAgain {`, `if u.MayBeHeld = false; reply.Acknowledged || fate.Verdict == policy.TryAgain {`,
	},
	{
		"ignore a lost mark", "outbox/internal/machine/marks.go",
		`	if answer.History == wire.HistoryLost {`, `	if false {`,
	},
	{
		"forget the first to sign in", "outbox/internal/upload/owner.go",
		`		owner, err = db.Claim(owner)`, ``,
	},
	{
		"acknowledge before the put", "shared/runs/ingest/append.go",
		`	a.revs = append(a.revs, rev)`,
		`	a.revs = append(a.revs, rev)
		for _, c := range chosen[:n] { c.result.Fate = ack.Accepted }`,
	},
	{
		"put without the condition", "shared/runs/runlog/log.go",
		`If: store.Absent`, `If: store.Any`,
	},
	{
		"count usage outside the transaction", "shared/runs/derive/commit.go",
		`	if err := d.post(ctx, gen, t.jobs[0].Run.Account, shard, change, &tx); err != nil {`,
		`	if err := d.Table.Transact(ctx, tx); err != nil { return err }
		tx = store.Tx{}
		if err := d.post(ctx, gen, t.jobs[0].Run.Account, shard, change, &tx); err != nil || len(tx.Puts) == 0 {`,
	},
	{
		"count records outside their transaction", "shared/records/commit.go",
		`	enrolled := false //`,
		`	if err := s.Table.Transact(ctx, tx); err != nil { return err }
		tx = store.Tx{}
		enrolled := false //`,
	},
	{
		"fold pages without their root", "shared/meter/ledger/fold.go",
		`	tx.Puts = append(tx.Puts, store.Put{Item: item, If: rev})`,
		`	if len(tx.Puts)+len(tx.Deletes) > 0 { if err := f.Table.Transact(ctx, tx); err != nil { return rev, err } }
		tx = store.Tx{Puts: []store.Put{{Item: item, If: rev}}}`,
	},
	{
		"read a ledger across a fold", "shared/meter/ledger/read.go",
		`rootErr == nil && rev != before.rootRev`, `false && rev != before.rootRev`,
	},
	{
		"end a backfill without the stored records", "shared/meter/counting/count.go",
		`count(ctx, c, keys)`, `count(ctx, c, keys[:len(keys)/2])`,
	},
	{
		"round half up", "shared/meter/amount/parse.go",
		`dropped == "5" && n.Bit(0) == 1`, `dropped == "5"`,
	},
	{
		"fold in order of arrival", "shared/runs/summary/state.go",
		`if s.LastEnd == nil || e.Seq > s.LastEnd.Seq {`, `if true {`,
	},
	{
		"prune unsent rows", "outbox/internal/queue/prune.go",
		"INDEXED BY by_sent_at WHERE state = 'sent' AND ` + condition", "WHERE state = 'pending' OR state = 'sent' AND ` + condition",
	},
	{
		"read a generation that is being deleted", "shared/runs/views/generation.go",
		`after.Live == before.Live`, `true`,
	},
	{
		"believe the clock at once", "shared/janitor/clock.go",
		`min(record.Confirmed, p.Now().UnixMilli())`, `max(record.Confirmed, p.Now().UnixMilli())`,
	},
	{
		"take any answer for a delivered webhook", "shared/webhooks/receiver.go",
		`reply.StatusCode < 200 || reply.StatusCode > 299`, `false`,
	},
	{
		"strip before the archive is verified", "shared/runs/retention/archive.go",
		`reader.Verify(ctx, slot, *written); err != nil`, `reader.Verify(ctx, slot, *written); err != nil && false`,
	},
}

// apply returns the file's full path, and its text with the fault in it.
func (f fault) apply(t *testing.T) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", f.file))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(string(source), f.old); n != 1 {
		t.Fatalf("%s has %q %d times, so the fault %q must be written anew", f.file, f.old, n, f.name)
	}
	return path, strings.Replace(string(source), f.old, f.new, 1)
}

func TestEveryFaultStillFitsItsFile(t *testing.T) {
	for _, f := range faults {
		f.apply(t)
	}
}
