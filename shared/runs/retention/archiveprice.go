package retention

import (
	"math"
	"time"

	"github.com/counterfoil/counterfoil/shared/runs/runlog"
)

// AWS's list prices in us-east-1, in millionths of a dollar. Only their ratios
// matter, and those differ little between regions. A test in bench/cost holds
// this estimate against a metered move.
const (
	tableByteYear  = 12 * 0.45e6 / (1 << 30) // With point-in-time recovery.
	bucketByteYear = 12 * 0.023e6 / (1 << 30)
	writeUnit      = 0.625 // For each KB of an item, and for each change to the index.
	// objectMove is the object's PUT and GET, and the reads and the function's time around them.
	objectMove = 5.0 + 0.4 + 0.8
)

const (
	// paybackWithin is how soon a move must have paid for itself.
	paybackWithin = 365 * 24 * time.Hour
	// slotItemBytes is about what a slot's item holds beside its body: keys and revision.
	slotItemBytes = 120
	// objectEventBytes is about what an event's ids and times take in an object, after gzip.
	objectEventBytes = 40
)

// wantsArchived reports whether a group of slots, which would make one object, is to leave the table.
func (r Periods) wantsArchived(group []runlog.Slot) bool {
	if !r.OnlyIfCheaper {
		return true
	}
	kept := paybackWithin
	if r.Keep > 0 {
		kept = min(kept, r.Keep)
	}
	cost, savedInAYear := objectMove, 0.0
	for _, slot := range group {
		body, payloads := slot.Sizes()
		// A write is billed by the item's size before it. The index entry is removed from one tier and added to another.
		cost += writeUnit * (math.Ceil(float64(body+slotItemBytes)/1024) + 2)
		savedInAYear += float64(payloads)*tableByteYear - float64(payloads+objectEventBytes*len(slot.Events))*bucketByteYear
	}
	return savedInAYear*(kept.Hours()/paybackWithin.Hours()) > cost
}
