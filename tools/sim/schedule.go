package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks"
)

// The periods that production counts in days are minutes here, in the same
// order. What the janitor takes for granted is as in production.
const (
	storm        = 50 * time.Minute // Rows are written, and faults happen, this long.
	recheck      = 20 * time.Minute
	maxIndexLag  = 15 * time.Minute // Under recheck, as the janitor assumes.
	janitorEvery = 5 * time.Minute
)

const (
	shop     = "shop"     // It has products.
	leaver   = "leaver"   // It may be erased.
	stranger = "stranger" // It only ever signs in on others' devices.

	theService = -1 // In place of a device's number.
)

// monthEnds include the end of a year, and of an archive's week.
var monthEnds = []time.Time{
	time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC),
	time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC),
}

// schedule is all that a seed decides in advance.
type schedule struct {
	seed            uint64
	began, monthEnd time.Time
	retention       retention.Periods
	lag             janitor.Lag
	webhooks        webhooks.Settings
	restores        bool
	firstMeters     []int // Those that are declared before anything happens.
	devices         []deviceSetup
	runs            []store.Run
	writes          []write
	transitions     []Transition
}

type deviceSetup struct {
	name       string
	who        auth.Principal
	knowsOwner bool // Otherwise the outbox is for the first to sign in.
	batchRows  int
	keepSent   time.Duration
	linger     time.Duration
}

// Transition puts a device or the service in a condition for a while.
type Transition struct {
	N         int // Its place in the seed's whole schedule.
	At, For   time.Duration
	Who       string
	Condition Condition

	device int
	level  float64       // How likely it is to strike, each time that it can.
	jump   time.Duration // Of a clock.
	run    store.Run     // To erase.
}

// nextNetwork is the Markov chain: each state's successors, by weight.
var nextNetwork = map[Condition][]Condition{
	connected:        {disconnected, captivePortal, intermittentLoss, intermittentLoss, halfOpen, batterySaver},
	disconnected:     {connected, connected, captivePortal, intermittentLoss, batterySaver},
	captivePortal:    {connected, connected, disconnected, intermittentLoss},
	intermittentLoss: {connected, connected, disconnected, halfOpen, halfOpen},
	halfOpen:         {connected, intermittentLoss, intermittentLoss, disconnected},
	batterySaver:     {connected, connected, disconnected, intermittentLoss},
}

func plan(seed uint64) *schedule {
	d := newDice(seed, 0)
	s := &schedule{seed: seed, monthEnd: pick(d, monthEnds...), lag: janitor.Lag{Settle: janitor.CloudLag.Settle, Recheck: recheck}}
	s.began = s.monthEnd.Add(-d.upTo(storm / 2))
	if d.chance(0.2) {
		s.lag = janitor.LocalLag
	}
	s.retention.Hot = pick(d, 0, 2*time.Minute, 10*time.Minute, 30*24*time.Hour)
	if s.retention.Hot < storm && d.chance(0.25) {
		s.retention.Keep, s.retention.NoArchive = 10*time.Minute, d.chance(0.2)
	}
	s.retention.OnlyIfCheaper = newDice(seed, 8).chance(0.25)
	s.planWork(d)
	for device := range s.devices {
		s.planDevice(d, device)
	}
	s.planService(d)
	s.planServerClock()
	s.planSettings()
	s.planVoids()
	s.planRestores()
	s.planChangesOfHands()
	s.planWebhooks()
	s.planCatalog()
	s.planBlocks()
	slices.SortStableFunc(s.transitions, func(a, b Transition) int { return cmp.Compare(a.At, b.At) })
	for n := range s.transitions {
		s.transitions[n].N = n
	}
	return s
}

// add ends every transition with the storm.
func (s *schedule) add(t Transition) {
	if t.Who, t.For = "service", min(t.For, storm-t.At); t.device != theService {
		t.Who = s.devices[t.device].name
	}
	s.transitions = append(s.transitions, t)
}

func (s *schedule) planDevice(d dice, device int) {
	state := pick(d, connected, connected, disconnected, intermittentLoss)
	for at := time.Duration(0); at < storm; state = pick(d, nextNetwork[state]...) {
		stay := d.upTo(pick(d, time.Minute, 8*time.Minute, 15*time.Minute))
		if state != connected {
			s.add(Transition{At: at, For: stay, Condition: state, device: device, level: pick(d, 0.3, 0.6, 0.9)})
		}
		at += stay
	}
	for _, c := range []Condition{crashed, clockJumped, tokenExpired, otherUser} {
		if d.chance(0.4) {
			jump := pick(d, 90*time.Second, 4*day, 45*day, 3650*day)
			jump = pick(d, jump, jump, -jump)
			s.add(Transition{At: s.nearWork(d, device), For: d.upTo(pick(d, time.Minute, 10*time.Minute)), Condition: c, device: device, jump: jump})
		}
	}
	if d.chance(0.2) {
		s.add(Transition{At: d.upTo(storm), Condition: resent, device: device})
	}
}

// nearWork is a moment at which a device is likely to be in the middle of an upload.
func (s *schedule) nearWork(d dice, device int) time.Duration {
	for range 10 {
		if w := pick(d, s.writes...); w.device == device {
			return min(w.at+d.upTo(pick(d, 300*time.Millisecond, 20*time.Second)), storm)
		}
	}
	return d.upTo(storm)
}

// planService leaves each kind of fault out of many schedules, since one that
// is always there hides others: nothing races where every call is throttled.
func (s *schedule) planService(d dice) {
	for c := slowStorage; c <= janitorsOverlap; c++ {
		if !d.chance(0.45) || c == indexLagging && s.isServe() {
			continue
		}
		levels := []float64{0.1, 0.4, 1}
		if c == throttled || c == functionKilled { // They can strike at each of a function's many calls.
			levels = []float64{0.01, 0.05, 0.3}
		}
		for at := d.upTo(storm / 3); at < storm; {
			stay := d.upTo(storm)
			s.add(Transition{At: at, For: stay, Condition: c, device: theService, level: pick(d, levels...)})
			at += stay + d.upTo(storm/2)
		}
	}
	for _, c := range []Condition{rebuilt, rebuilt, checked, runErased, runErased} {
		if d.chance(0.3) {
			s.add(Transition{At: s.nearUpkeep(d), Condition: c, device: theService, run: pick(d, s.runs...)})
		}
	}
	if d.chance(0.15) {
		s.add(Transition{At: s.nearUpkeep(d), Condition: accountErased, device: theService})
	}
}

// nearUpkeep is a moment at which an operator is likely to race a janitor or an upload.
func (s *schedule) nearUpkeep(d dice) time.Duration {
	at := pick(d, d.upTo(storm), pick(d, s.writes...).at, d.upTo(storm).Truncate(janitorEvery))
	return min(at+d.upTo(pick(d, time.Second, 30*time.Second)), storm)
}
