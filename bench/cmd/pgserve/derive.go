package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// With --derive, the transaction that inserts a batch also keeps run summaries and
// monthly usage. It is written to be as cheap for PostgreSQL as it can be: the new
// events are added up here, so each table gets one upsert for the batch, and
// PostgreSQL parses no JSON and runs no trigger. It raises no review flags.

// A usage row belongs to one connection, so that no writer waits for another's
// commit. Free space on the pages lets an update leave the indexes alone.
const derivedSchema = `CREATE TABLE runs (
	account     text COLLATE "C" NOT NULL,
	run_id      text COLLATE "C" NOT NULL,
	events      integer NOT NULL,
	started     integer NOT NULL,
	finished    integer NOT NULL,
	failed      integer NOT NULL,
	held        int4multirange NOT NULL,
	started_at  timestamptz NOT NULL,
	workflow_id text,
	end_seq     integer NOT NULL,
	status      text NOT NULL,
	finished_at timestamptz,
	error_seq   integer NOT NULL,
	error_node  text,
	error       text,
	PRIMARY KEY (account, run_id)
) WITH (fillfactor = 90);
CREATE INDEX ON runs (account, started_at DESC, run_id);
CREATE TABLE usage (
	account text COLLATE "C" NOT NULL,
	cell    text COLLATE "C" NOT NULL,
	shard   integer NOT NULL,
	runs    bigint NOT NULL,
	events  bigint NOT NULL,
	steps   bigint NOT NULL,
	PRIMARY KEY (account, cell, shard)
) WITH (fillfactor = 50);`

const upsertRuns = `INSERT INTO runs AS old
SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::integer[], $5::integer[], $6::integer[], $7::text[]::int4multirange[],
	$8::timestamptz[], $9::text[], $10::integer[], $11::text[], $12::timestamptz[], $13::integer[], $14::text[], $15::text[])
ON CONFLICT (account, run_id) DO UPDATE SET
	events = old.events + excluded.events,
	started = old.started + excluded.started,
	finished = old.finished + excluded.finished,
	failed = old.failed + excluded.failed,
	held = old.held + excluded.held,
	started_at = least(old.started_at, excluded.started_at),
	workflow_id = coalesce(old.workflow_id, excluded.workflow_id),
	end_seq = greatest(old.end_seq, excluded.end_seq),
	status = CASE WHEN excluded.end_seq > old.end_seq THEN excluded.status ELSE old.status END,
	finished_at = CASE WHEN excluded.end_seq > old.end_seq THEN excluded.finished_at ELSE old.finished_at END,
	error_seq = greatest(old.error_seq, excluded.error_seq),
	error_node = CASE WHEN excluded.error_seq > old.error_seq THEN excluded.error_node ELSE old.error_node END,
	error = CASE WHEN excluded.error_seq > old.error_seq THEN excluded.error ELSE old.error END`

const upsertUsage = `INSERT INTO usage AS old
SELECT $1, cell, pg_backend_pid(), runs, events, steps
FROM unnest($2::text[], $3::bigint[], $4::bigint[], $5::bigint[]) AS added (cell, runs, events, steps)
ON CONFLICT (account, cell, shard) DO UPDATE SET
	runs = old.runs + excluded.runs, events = old.events + excluded.events, steps = old.steps + excluded.steps`

// runChange is what one batch's new events add to a run's summary.
type runChange struct {
	id                                string
	events, started, finished, failed int32
	held                              [][2]int32 // Ranges of seq: the first, and the one after the last.
	startedAt                         time.Time
	workflowID                        pgtype.Text
	endSeq, errorSeq                  int32 // Each is -1 until there is such an event.
	status                            string
	finishedAt                        pgtype.Timestamptz
	errorNode, errorText              pgtype.Text
}

// add counts an event, and returns its usage.
func (r *runChange) add(e event.Event) usage.Totals {
	seq, at, used := int32(e.Seq), time.UnixMilli(e.Millis), usage.Totals{Events: 1}
	r.events++
	if r.events == 1 || at.Before(r.startedAt) {
		r.startedAt = at
	}
	if last := len(r.held) - 1; last >= 0 && r.held[last][1] == seq {
		r.held[last][1]++
	} else {
		r.held = append(r.held, [2]int32{seq, seq + 1})
	}
	text := func(s string) pgtype.Text { return pgtype.Text{String: s, Valid: true} }
	switch e.Type {
	case wire.RunStarted:
		r.workflowID, used.Runs = text(summary.Field(e.Payload, "workflowId")), 1
	case wire.NodeStarted:
		r.started++
	case wire.NodeFinished:
		r.finished++
		used.Steps = 1
	case wire.NodeFailed:
		r.failed++
		used.Steps = 1
		if seq > r.errorSeq {
			r.errorSeq, r.errorNode, r.errorText = seq, text(summary.Field(e.Payload, "nodeId")), text(summary.ErrorText(e.Payload))
		}
	case wire.RunFinished:
		if seq > r.endSeq {
			r.endSeq, r.status, r.finishedAt = seq, string(e.Outcome), pgtype.Timestamptz{Time: at, Valid: true}
		}
	}
	return used
}

// heldText spells a multirange, since the driver has no binary form for an array of them.
func (r *runChange) heldText() string {
	ranges := column(r.held, func(seqs [2]int32) string { return fmt.Sprintf("[%d,%d)", seqs[0], seqs[1]) })
	return "{" + strings.Join(ranges, ",") + "}"
}

// queueUpserts adds the statements that count a batch's new events.
func queueUpserts(batch *pgx.Batch, account string, fresh []decode.Event) {
	changes, tally := map[string]*runChange{}, usage.Tally{}
	var total usage.Totals
	for _, e := range fresh {
		change := changes[e.RunID]
		if change == nil {
			change = &runChange{id: e.RunID, endSeq: -1, errorSeq: -1, status: string(wire.Running)}
			changes[e.RunID] = change
		}
		used := change.add(e.Event)
		tally.Add(usage.At(usage.Occurred, e.Event.Millis), used)
		total = total.Plus(used)
	}
	tally.Add(usage.At(usage.Received, time.Now().UnixMilli()), total)

	// Sorted, so that two batches of the same runs cannot deadlock.
	runs := slices.SortedFunc(maps.Values(changes), func(a, b *runChange) int { return cmp.Compare(a.id, b.id) })
	batch.Queue(upsertRuns, account,
		column(runs, func(r *runChange) string { return r.id }),
		column(runs, func(r *runChange) int32 { return r.events }),
		column(runs, func(r *runChange) int32 { return r.started }),
		column(runs, func(r *runChange) int32 { return r.finished }),
		column(runs, func(r *runChange) int32 { return r.failed }),
		column(runs, func(r *runChange) string { return r.heldText() }),
		column(runs, func(r *runChange) time.Time { return r.startedAt }),
		column(runs, func(r *runChange) pgtype.Text { return r.workflowID }),
		column(runs, func(r *runChange) int32 { return r.endSeq }),
		column(runs, func(r *runChange) string { return r.status }),
		column(runs, func(r *runChange) pgtype.Timestamptz { return r.finishedAt }),
		column(runs, func(r *runChange) int32 { return r.errorSeq }),
		column(runs, func(r *runChange) pgtype.Text { return r.errorNode }),
		column(runs, func(r *runChange) pgtype.Text { return r.errorText }))
	cells := slices.Collect(maps.Keys(tally))
	batch.Queue(upsertUsage, account,
		column(cells, func(c usage.Cell) string { return string(c) }),
		column(cells, func(c usage.Cell) int64 { return tally[c].Runs }),
		column(cells, func(c usage.Cell) int64 { return tally[c].Events }),
		column(cells, func(c usage.Cell) int64 { return tally[c].Steps }))
}

func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}
