package httpapi

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/runs/ingest"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func (c *call) ingester() ingest.Ingester { return ingest.Ingester{Deps: c.Deps, Waker: c.Waker} }

func (c *call) appendEvents() (reply, error) { return c.storeEvents(false) }
func (c *call) importEvents() (reply, error) { return c.storeEvents(true) }

func (c *call) storeEvents(imported bool) (reply, error) {
	entries, marks, err := decode.Upload(c.body, decode.Events)
	if err != nil {
		return reply{}, err
	}
	for i := range entries {
		entries[i].Event.Imported = imported
	}
	return c.acknowledge(c.ingester().Append(c.ctx(), c.who.Account, entries), marks)
}

func (c *call) checkRuns() (reply, error) {
	tails, marks, err := decode.Upload(c.body, decode.RunTails)
	if err != nil {
		return reply{}, err
	}
	checked, err := c.ingester().Check(c.ctx(), c.who.Account, tails)
	if err == nil {
		checked.History, err = c.history(marks)
	}
	return okIf(checked, err)
}

// history answers about a request's marks. Call it after the request's writes, so that the new mark covers them.
func (c *call) history(marks []string) (wire.History, error) {
	// The writes may have used up the request's time, and what they stored must still be acknowledged.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx()), reserve/2)
	defer cancel()
	table, err := c.Table.History(ctx, marks)
	answer := wire.History{Mark: table.Mark, History: wire.HistoryLost, Time: c.Now().UnixMilli()}
	if table.Held {
		answer.History = wire.HistoryHeld
	}
	return answer, err
}

// acknowledge builds the reply to an upload whose entries have been stored. Without
// a mark it confirms nothing, since a restore could then take those rows unnoticed.
func (c *call) acknowledge(a wire.Ack, marks []string) (_ reply, err error) {
	if err := c.gate.Wait(); err != nil {
		return reply{}, err
	}
	c.count(a)
	if a.History, err = c.history(marks); err != nil {
		return reply{}, err
	}
	c.w.Header().Set(wire.OwnerHeader, c.who.OwnerTag())
	if c.params.Get("partial") == "ok" {
		return reply{http.StatusOK, a}, nil
	}
	return reply{ack.Status(a), a}, nil
}

func (c *call) whoAmI() (reply, error) {
	return ok(wire.Identity{
		Account: c.who.Account, Branch: c.who.Branch, Subject: c.who.Subject, Role: string(c.who.Role), Owner: c.who.OwnerTag(),
	}), nil
}

func (c *call) count(a wire.Ack) {
	c.Metrics.EmitCounts(metrics.Count(metrics.Accepted, len(a.Accepted)), metrics.Count(metrics.Duplicates, len(a.Duplicates)),
		metrics.Count(metrics.Rejected, len(a.Rejected)), metrics.Count(metrics.Retry, len(a.Retry)))
	byCode := map[string]int{}
	for _, r := range a.Rejected {
		byCode[r.Code]++
	}
	codes := slices.Sorted(maps.Keys(byCode))
	for _, code := range codes {
		c.Metrics.EmitByCode(code, metrics.Count(metrics.Rejected, byCode[code]))
	}
	traceOf(c.ctx()).code = strings.Join(codes, ",")
}
