package records

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// maxFruitlessTries bounds the attempts that settle no entry. It is small, because the SDK has already retried each call.
	maxFruitlessTries = 3
	// maxLostRaces bounds those of them that met another device's transaction on a head.
	maxLostRaces = ledger.Shards
	// sampleSize is how many of a batch's entries are looked up to see whether the batch is new.
	sampleSize = 8
)

// Push stores and counts what is new among entries, and says what became of each. sender is the token's sub.
func (s Store) Push(ctx context.Context, branch Branch, kind Kind, sender string, entries []decode.Record) wire.Ack {
	results := make([]ack.Result, len(entries))
	// A transaction names a record once, so round n has the nth entry of each local id.
	var rounds [][]*incoming
	earlier := map[string][]*incoming{}
	for i, e := range entries {
		results[i] = ack.Result{ID: e.SpelledID, Key: e.LocalID}
		if e.Rejection != nil {
			results[i].Reject(e.Rejection)
			continue
		}
		in := &incoming{Record: e, id: recordID{branch, kind, e.LocalID}, ordinal: i, result: &results[i], twins: earlier[e.LocalID]}
		round := len(in.twins)
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round], earlier[e.LocalID] = append(rounds[round], in), append(in.twins, in)
	}
	p := &push{Store: s, branch: branch, kind: kind, sender: sender, arrived: s.Now().UnixMicro()}
	for _, round := range rounds {
		if err := p.settle(ctx, slices.DeleteFunc(round, (*incoming).followsFault)); err != nil {
			p.faults = append(p.faults, err)
		}
	}
	if err := errors.Join(p.faults...); err != nil {
		s.Log.ErrorContext(ctx, "push failed", "account", branch.Account, "error", err)
	}
	return ack.Build(results)
}

// push is one request's work.
type push struct {
	Store
	branch  Branch
	kind    Kind
	sender  string
	arrived int64
	faults  []error
}

// incoming is one valid entry of a request.
type incoming struct {
	decode.Record
	id      recordID
	ordinal int
	result  *ack.Result
	twins   []*incoming // The earlier entries with its local id.

	refusal *apierr.Error   // Why it is rejected, if it is new.
	awaited *heldRecord     // What keeps a void for it, if that has been found.
	change  *change         // Its write, once that has been tried.
	counted catalog.Version // By which that was made.
	blocked bool            // It met stored data that cannot be read, and stays unsettled.
}

func (in *incoming) done() bool { return in.blocked || in.result.Fate != ack.Unsettled }

// followsFault reports whether an earlier twin is unsettled. An entry is judged
// against what its twins stored, so it must then be unsettled too.
func (in *incoming) followsFault() bool {
	return slices.ContainsFunc(in.twins, func(twin *incoming) bool { return twin.result.Fate == ack.Unsettled })
}

func pending(entries []*incoming) []*incoming {
	return slices.DeleteFunc(slices.Clone(entries), (*incoming).done)
}

// settle decides the fate of entries with distinct local ids. After an error, some stay unsettled.
//
// A batch is nearly always all new or all repeated. So only a sample is looked
// up, and if none of it is held, the conditional puts find any exception.
// A record that comes alone is nearly always new, and is no sample of anything.
func (p *push) settle(ctx context.Context, entries []*incoming) error {
	sample, rest := splitSample(entries)
	if err := p.judgeHeld(ctx, sample); err != nil {
		return err
	}
	restLookedUp := len(pending(sample)) < len(sample)
	if restLookedUp {
		if err := p.judgeHeld(ctx, rest); err != nil {
			return err
		}
	}
	c, err := p.Catalog().Recent(ctx, 0)
	if err != nil {
		return err
	}
	refused, err := p.vet(ctx, c, pending(entries))
	if err != nil {
		return err
	}
	// A held record stays a duplicate whatever the rules for new ones are now, so none is rejected unread.
	if !restLookedUp && len(rest) > 0 {
		if err := p.judgeHeld(ctx, refused); err != nil {
			return err
		}
	}
	for _, in := range pending(refused) {
		in.result.Reject(in.refusal)
	}
	return p.store(ctx, c, pending(entries))
}

// splitSample picks up to sampleSize entries, evenly spread from the first on.
func splitSample(entries []*incoming) (sample, rest []*incoming) {
	if len(entries) == 1 {
		return nil, entries
	}
	step := (len(entries) + sampleSize - 1) / sampleSize
	for i, in := range entries {
		if i%step == 0 {
			sample = append(sample, in)
		} else {
			rest = append(rest, in)
		}
	}
	return sample, rest
}

// judgeHeld looks entries up, and settles those whose local id is held.
func (p *push) judgeHeld(ctx context.Context, entries []*incoming) error {
	for some := range slices.Chunk(entries, recordsPerRead) {
		ids, byID := make([]recordID, len(some)), make(map[recordID]*incoming, len(some))
		for i, in := range some {
			ids[i], byID[in.id] = in.id, in
		}
		records, err := p.readRecords(ctx, ids)
		if err != nil {
			return err
		}
		for _, held := range records {
			switch in := byID[held.id]; {
			case held.unreadable != nil:
				in.blocked, p.faults = true, append(p.faults, held.unreadable)
			case held.Awaited:
				in.awaited = held
			case in.change != nil && held.rev == in.change.record.Item.Rev: // A write that failed got through after all.
				in.result.Fate = ack.Accepted
			default:
				judge(p.RulesOf(p.kind).Shape, in.Record, held.record, in.result)
			}
		}
	}
	return nil
}

// vet picks the entries that may not be stored as new records, and gives each its refusal.
func (p *push) vet(ctx context.Context, c *catalog.Catalog, entries []*incoming) (refused []*incoming, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	kindSchema, err := p.Catalog().Schema(ctx, c, string(p.kind))
	byRules := make([]*apierr.Error, len(entries))
	if vet := p.RulesOf(p.kind).Vet; err == nil && vet != nil {
		records := make([]decode.Record, len(entries))
		for i, in := range entries {
			records[i] = in.Record
		}
		byRules, err = vet(ctx, p.branch.Account, records)
	}
	for i, in := range entries {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if in.refusal = cmp.Or(decode.CheckNewTime(in.Raw), byRules[i]); in.refusal == nil && kindSchema != nil {
			if why := kindSchema.Check(in.Raw); why != nil {
				in.refusal = apierr.Invalid("invalid_record", "%v", why)
			}
		}
		if in.refusal != nil {
			refused = append(refused, in)
		}
	}
	return refused, nil
}

// store writes entries that are thought to be new. When a transaction fails, its
// entries are looked up, and those that are not held are written again.
func (p *push) store(ctx context.Context, c *catalog.Catalog, entries []*incoming) (err error) {
	var fruitless, lostRaces int
	for attempt := 0; len(entries) > 0; attempt++ {
		if fruitless == maxFruitlessTries || lostRaces == maxLostRaces {
			return entries[0].change.err
		}
		if attempt > 0 { // A change to the catalog may have been what failed the last.
			if c, err = p.Catalog().Recent(ctx, c.Version); err != nil {
				return err
			}
		}
		changes := make([]*change, len(entries))
		for i, in := range entries {
			if err := p.prepare(c, in); err != nil {
				return err
			}
			changes[i] = in.change
		}
		p.commit(ctx, c, changes, attempt)
		for _, in := range entries {
			if in.change.err == nil {
				in.result.Fate = ack.Accepted
			}
		}
		if err := p.judgeHeld(ctx, pending(entries)); err != nil {
			return err
		}
		entries = pending(entries)
		switch {
		case len(entries) < len(changes):
		case errors.Is(entries[0].change.err, store.ErrStale):
			lostRaces++
			if err := p.Backoff(ctx, lostRaces); err != nil {
				return err
			}
		default:
			fruitless++
		}
	}
	return nil
}

// prepare makes the write of a new record. It is kept through retries while its
// condition and its meters stay the same, so that its revision is recognised.
func (p *push) prepare(c *catalog.Catalog, in *incoming) error {
	r := record{JSON: in.Raw, Arrived: p.arrived, Ordinal: in.ordinal, Sender: p.sender}
	condition := store.Absent
	if in.awaited != nil {
		r.Void, condition = in.awaited.Void, in.awaited.rev
	}
	if in.change != nil && in.change.record.If == condition && in.counted == c.Version {
		return nil
	}
	posting, err := p.postingKey(in.id, r)
	in.change, in.counted = p.newChange(c, in.id, record{}, r, condition), c.Version
	in.change.with = slices.Concat(
		[]store.Put{{Item: postingFormat.Item(posting, struct{}{}), If: store.Any}}, p.notices(p.RulesOf(p.kind).Received, in.id), p.voidNotices(in.id, r))
	return err
}
