package sim

import (
	"net/http"
	"time"
)

// blockHoldsWithin is how soon a block must be in force.
const blockHoldsWithin = time.Minute

// standingBlock is a block of the shop's account that the service has confirmed, and that nobody has begun to lift.
type standingBlock struct {
	since    time.Duration
	switches int // Of the live storage, by then.
}

// planBlocks has an admin block the shop for a while in some schedules. Its queues must drain all the same.
func (s *schedule) planBlocks() {
	d := newDice(s.seed, 71)
	if d.chance(0.15) {
		s.add(Transition{At: s.nearWork(d, d.IntN(len(s.devices))), For: d.upTo(pick(d, 2*time.Minute, storm)), Condition: blocked, device: theService})
	}
}

func (o *operator) blockAndLift(e *episode) bool {
	o.insist("/v1/blocks", `{"reason":"abuse"}`)
	o.block = &standingBlock{o.elapsed, o.switches}
	o.sleep(max(e.At+e.For-o.elapsed, 0))
	o.block = nil
	o.insist("/v1/blocks:lift", "{}")
	return true
}

// insist repeats a decision about the shop until the live storage has confirmed it.
func (o *operator) insist(path, body string) {
	for !o.stopped {
		switches := o.switches
		if o.cloud.customer().change(http.MethodPost, path+"?account="+shop, body) == nil && o.switches == switches {
			return
		}
		o.sleep(10 * time.Second)
	}
}

// blockInForce returns the block that must refuse a request of an account that begins now, or nil.
// On AWS a restore lifts it until the decisions are repeated.
func (o *operator) blockInForce(account string) *standingBlock {
	b := o.block
	if b == nil || account != shop || !o.isServe() && (o.elapsed < b.since+blockHoldsWithin || o.switches != b.switches) {
		return nil
	}
	return b
}
