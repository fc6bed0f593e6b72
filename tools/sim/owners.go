package sim

import (
	"errors"

	"github.com/counterfoil/counterfoil/outbox"
)

// planChangesOfHands has some devices lose the reply to their first upload, and then get another user.
func (s *schedule) planChangesOfHands() {
	d := newDice(s.seed, 70)
	for device := range s.devices {
		if d.chance(0.2) {
			s.add(Transition{For: storm, Condition: changesHands, device: device})
		}
	}
}

// noteUpload is told of each upload that leaves, and may spoil the first.
func (d *device) noteUpload(t *trip) {
	if e := d.active[changesHands]; e != nil && !d.hasUploaded {
		d.meet(changesHands)
		t.lost = true
		d.after(0, func() {
			d.enter(Transition{N: e.N, For: min(e.upTo(storm/5), max(0, storm-d.elapsed)), Who: d.name, Condition: otherUser, device: e.device})
		})
	}
	d.hasUploaded = true
}

// mustRefuseStranger checks that the other user's app cannot queue a row in this file.
func (d *device) mustRefuseStranger() {
	box, err := outbox.Open(d.path, outbox.Options{Owner: outbox.Owner(stranger, d.who.Branch)})
	if err == nil {
		d.ok(box.Close())
	}
	if !errors.Is(err, outbox.ErrWrongOwner) {
		d.fail(rowsKeepTheirOwner, "the outbox of %s opens for another user: %v", d.name, err)
	}
}
