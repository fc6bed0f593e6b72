// Package sim runs the production outbox, ingest, derive and janitor code in
// one process, on a virtual clock, under faults, and checks that nothing is lost
// or doubled. A seed decides everything, so any failure can be replayed.
package sim

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"time"
)

const (
	// drainWithin outlasts the longest Retry-After, and a few probes after it.
	drainWithin = 30 * time.Minute
	// upkeepWithin covers the index's lag, the second look, expiry and the second sweep.
	upkeepWithin = recheck + 5*janitorEvery
)

// Options adjust a run. The zero value runs a seed's whole schedule.
type Options struct {
	// Keep, unless nil, lists the only transitions that happen, by their N.
	Keep []int
	// Trace, if set, gets a line for every transition, request and storage call.
	Trace io.Writer
}

// Result is what came of one schedule.
type Result struct {
	Seed        uint64
	Transitions []Transition
	Met         Met
	Failure     *Failure // Nil if every promise held.
}

// Promise is a claim that the simulator tries to refute.
type Promise string

const (
	sentIsHeld            Promise = "a row that left the queue was acknowledged, and is held"
	queueDrains           Promise = "the queue drains, but for exactly the invalid rows"
	readsAreClean         Promise = "reads equal those of a clean run"
	usageIsExact          Promise = "usage equals a plain count"
	figuresAreExact       Promise = "takings and stock equal a plain count"
	metersAreExact        Promise = "every meter equals a plain count"
	daysAreJudgedRight    Promise = "a day is complete once its till has sent all of its sales, and not before"
	noticesAreExact       Promise = "the receiver has handled every webhook that a plain count expects, and no other"
	finalIsFinal          Promise = "a final answer never changes"
	erasedIsGone          Promise = "erased and expired text is nowhere"
	upkeepIsSound         Promise = "the janitor finishes, and its check finds no difference"
	requestsAreFew        Promise = "a device that gets nowhere makes at most 30 requests in 30 minutes"
	peopleAreToldTheTruth Promise = "a row that a device says the service cannot hold is not held"
	rowsKeepTheirOwner    Promise = "no row goes to another account than the one that queued it"
	blocksHold            Promise = "a block refuses its account within a minute, and on serve at once"
	nothingBreaks         Promise = "nothing panics, spins or fails without a fault"
)

// Failure is the first broken promise of a schedule.
type Failure struct {
	Promise Promise
	At      time.Duration
	Detail  string
}

// world is one schedule under way.
type world struct {
	loop
	*schedule
	cloud     *cloud
	operator  *operator
	fleet     []*device
	rows      []*row // All that were queued, once each.
	decisions []decision
	met       Met
	failure   *Failure
	trace     io.Writer
}

// Run plays one seed's schedule. An error is the machine's, not a finding.
func Run(seed uint64, opts Options) (Result, error) {
	w := &world{schedule: plan(seed), trace: opts.Trace}
	if opts.Keep != nil {
		w.transitions = slices.DeleteFunc(w.transitions, func(t Transition) bool { return !slices.Contains(opts.Keep, t.N) })
	}
	dir, err := scratchFolder()
	if err != nil {
		return Result{}, fmt.Errorf("make a folder for the outboxes: %w", err)
	}
	w.play(dir)
	return Result{seed, w.transitions, w.met, w.failure}, os.RemoveAll(dir)
}

// scratchFolder prefers memory, unless TMPDIR says where: waiting for a disk to
// sync would take most of the time, and a simulated crash does not depend on it.
func scratchFolder() (string, error) {
	const pattern = "queue-fuzz-"
	if os.Getenv("TMPDIR") == "" {
		if dir, err := os.MkdirTemp("/dev/shm", pattern); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", pattern)
}

func (w *world) play(dir string) {
	defer func() {
		if cause := recover(); cause != nil {
			w.fail(nothingBreaks, "panic: %v\n%s", cause, debug.Stack())
		}
		w.unwind()
		for _, d := range w.fleet {
			d.powerOff()
		}
	}()
	w.cloud = newCloud(w)
	w.operator = newOperator(w)
	if w.webhooks.Types.On() { // Months are announced from the janitor's first pass on.
		_, err := w.cloud.janitor.Pass(sound, time.Time{})
		w.ok(err)
	}
	for _, setup := range w.devices {
		w.fleet = append(w.fleet, newDevice(w, setup, dir))
	}
	for _, t := range w.transitions {
		w.after(t.At, func() { w.enter(t) })
	}
	for _, wr := range w.writes {
		w.after(wr.at, func() { w.fleet[wr.device].write(wr) })
	}
	w.start(storm+time.Second, w.calm)
	w.run()
	if w.unwind(); w.failure == nil {
		w.verify()
	}
}

// episode is a transition that has begun.
type episode struct {
	Transition
	dice
}

// episodes holds the conditions that a device, or the service, is in.
type episodes [connected]*episode

func (w *world) enter(t Transition) {
	w.logf("%s: %s", t.Who, t.Describe())
	e := &episode{t, newDice(w.seed, uint64(100+t.N))}
	active, react := &w.cloud.active, w.operator.react
	if t.device != theService {
		active, react = &w.fleet[t.device].active, w.fleet[t.device].react
	}
	active[t.Condition] = e
	react(e, true)
	w.after(t.For, func() {
		if active[t.Condition] == e {
			active[t.Condition] = nil
		}
		react(e, false)
	})
}

// calm waits, with no help for anyone, until all that is owed must have happened.
func (w *world) calm() {
	w.logf("the faults are over")
	for w.operator.restoring > 0 && w.elapsed < storm+drainWithin && w.sleep(time.Minute) {
	}
	w.operator.knowsForms = w.ok(w.cloud.inspector().declareForms()) // In case the schedule was shortened.
	deadline := w.elapsed + drainWithin
	for _, d := range w.fleet {
		for d.undrained() != "" && w.elapsed < deadline && w.sleep(time.Minute) {
		}
		if why := d.undrained(); why != "" {
			w.fail(queueDrains, "%s, %v after the last fault: %s", d.name, drainWithin, why)
		}
	}
	for _, d := range w.fleet {
		for d.misjudgedDay() != "" && w.elapsed < deadline+drainWithin && w.sleep(time.Minute) {
		}
		if why := d.misjudgedDay(); why != "" {
			w.fail(daysAreJudgedRight, "%s, long after the last fault: %s", d.name, why)
		}
		d.retire()
	}
	for w.operator.busy > 0 && w.elapsed < deadline+drainWithin && w.sleep(time.Minute) {
	}
	if w.operator.busy > 0 {
		w.fail(upkeepIsSound, "an erasure, a rebuild or a check does not end")
	}
	w.sleep(upkeepWithin + janitorEvery/2 - w.elapsed%janitorEvery)
	w.stopped = true
}

func (w *world) now() time.Time { return w.began.Add(w.elapsed) }

func (w *world) fail(promise Promise, format string, args ...any) {
	if w.failure == nil {
		w.failure, w.stopped = &Failure{promise, w.elapsed, fmt.Sprintf(format, args...)}, true
	}
}

// ok fails the schedule on an error that no fault explains.
func (w *world) ok(err error) bool {
	if err != nil {
		w.fail(nothingBreaks, "%v", err)
	}
	return err == nil
}

func (w *world) meet(c Condition) {
	w.met[c]++
	w.logf("    %v", c)
}

func (w *world) logf(format string, args ...any) {
	if w.trace != nil && !w.stopped {
		fmt.Fprintf(w.trace, "%s  %s\n", Clock(w.elapsed), fmt.Sprintf(format, args...))
	}
}
