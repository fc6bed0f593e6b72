package sim

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/rebuild"
	"github.com/counterfoil/counterfoil/shared/store"
)

// operator is all that happens to the service besides uploads: the janitor's
// schedule, rebuilds, erasures, and customers who read meanwhile.
type operator struct {
	*world
	dice     dice
	busy     int // Orders that have not been carried out yet.
	janitors int // At work now.

	hasRebuilt bool
	block      *standingBlock

	backups   []backup
	replaced  *storage // By the last restore.
	switches  int      // How often the live storage has been replaced.
	restoring int      // Restores whose decisions are still being repeated.

	erasedRuns []store.Run
	// The erasure of the leaver's account was ordered at some moment between these.
	erasedFrom, erasedUntil time.Time
	erasingAccount          bool

	invoices map[string][]bill // The first answer that called itself final, by its route.
	voiding  map[*episode]*row // The row that each order to void has chosen.

	knowsForms, declaring bool
	declared              map[string]*declaration
	meterChanges          int
	finalMeter            finalAnswer
	// heldBeforeErasure has the events that were stored before any erasure of their run or account was ordered.
	heldBeforeErasure map[*row]bool
}

func newOperator(w *world) *operator {
	o := &operator{world: w, dice: newDice(w.seed, 2), invoices: map[string][]bill{}, voiding: map[*episode]*row{}}
	o.declared, o.heldBeforeErasure = map[string]*declaration{}, map[*row]bool{}
	o.declareFirstMeters()
	o.after(janitorEvery, o.tick)
	return o
}

func (o *operator) tick() {
	o.after(janitorEvery, o.tick)
	for _, d := range o.fleet {
		d.auditDays()
	}
	if o.cloud.strikes(janitorDown) {
		return
	}
	o.start(0, o.sweep)
	o.start(0, o.readMeterAmidFolds)
	if e := o.cloud.active[janitorsOverlap]; e != nil {
		o.start(e.upTo(pick(e.dice, 20*time.Millisecond, 500*time.Millisecond, time.Minute)), o.sweep)
	}
	if o.elapsed <= storm {
		o.start(o.dice.upTo(pick(o.dice, time.Second, time.Minute)), o.readRun)
	}
}

// sweep is one scheduled run of the janitor.
func (o *operator) sweep() {
	if o.janitors++; o.janitors > 1 {
		o.meet(janitorsOverlap)
	}
	o.cloud.invoke("janitor", janitorLife, func(ctx context.Context) {
		for more := true; more; {
			report, err := o.cloud.janitor.Pass(ctx, time.Time{})
			more = err == nil && report.More && ctx.Err() == nil
			o.met[slotArchived] += report.Archived
			o.met[ledgerFolded] += report.Folded
		}
	})
	o.janitors--
	o.readInvoices(o.cloud.customer())
	o.readFinalMeter(o.cloud.customer())
}

func (o *operator) react(e *episode, begins bool) {
	orders := map[Condition]func(*episode) bool{
		rebuilt: o.rebuild, checked: o.check, runErased: o.eraseRun, accountErased: o.eraseAccount, recordVoided: o.voidLatest,
		backedUp: o.backUp, restored: o.restore, kindDeclared: o.declareKind, meterDeclared: o.changeMeter, meterDeleted: o.changeMeter,
		blocked: o.blockAndLift,
	}
	if order := orders[e.Condition]; order != nil && begins {
		o.busy++
		o.start(0, func() {
			for !order(e) && o.sleep(time.Minute) {
			}
			o.busy--
			o.meet(e.Condition)
		})
	}
}

// step runs part of an order in the janitor's function, and reports whether it succeeded.
func (o *operator) step(e *episode, work func(context.Context) error) bool {
	var err error
	return o.sleep(e.upTo(pick(e.dice, 50*time.Millisecond, 20*time.Second))) &&
		o.cloud.invoke(e.Condition.String(), janitorLife, func(ctx context.Context) { err = work(ctx) }) && err == nil
}

// rebuild leaves the rest to the scheduled passes after a failure.
func (o *operator) rebuild(e *episode) bool {
	// Only during the first: a generation that is still being built may be a little behind the live one.
	if !o.hasRebuilt {
		ended := false
		defer func() { ended = true }()
		o.hasRebuilt = true
		o.readSlowlyDuringRebuild(func() bool { return ended })
	}
	if !o.step(e, o.cloud.janitor.StartRebuild) {
		return false
	}
	for report := (janitor.Report{More: true}); report.More && o.step(e, func(ctx context.Context) (err error) {
		report, err = o.cloud.janitor.ContinueRebuild(ctx)
		return err
	}); {
		o.readInvoices(o.cloud.customer())
	}
	return true
}

func (o *operator) check(e *episode) bool {
	var c rebuild.Check
	for switches := o.switches; !c.Done; {
		// Nobody trusts a check in the middle of a restore.
		if o.restoring > 0 || !o.step(e, func(ctx context.Context) error { return o.cloud.janitor.Check(ctx, &c) }) || o.switches != switches {
			return false
		}
	}
	if len(c.Differences) > 0 {
		o.fail(upkeepIsSound, "a check of a sound, busy service reports %+v", c.Differences[0])
	}
	return true
}

func (o *operator) eraseRun(e *episode) bool {
	o.noteHeldEvents()
	o.erasedRuns = append(o.erasedRuns, e.run)
	if o.cloud.customer().change(http.MethodDelete, runTarget(e.run, ""), "") != nil {
		return false
	}
	o.mustHide(e.run)
	return true
}

func (o *operator) eraseAccount(*episode) bool {
	o.noteHeldEvents()
	o.erasingAccount, o.erasedFrom = true, o.now()
	err := o.cloud.customer().change(http.MethodDelete, "/v1/accounts/"+leaver, "")
	o.erasedUntil = o.now()
	return err == nil
}

func (o *operator) noteHeldEvents() {
	for _, r := range o.rows {
		o.heldBeforeErasure[r] = o.heldBeforeErasure[r] || r.stored && !o.mayHaveErased(r.run())
	}
}

func (o *operator) mayHaveErased(run store.Run) bool {
	return slices.Contains(o.erasedRuns, run) || o.erasingAccount && run.Account == leaver
}

// readRun races a read against archiving, expiry and erasure.
func (o *operator) readRun() {
	run := pick(o.dice, o.runs...)
	confirmed := slices.DeleteFunc(slices.Clone(o.rows), func(r *row) bool { return !r.confirmed || r.run() != run })
	_ = o.mustHold(o.cloud.customer(), confirmed) // A read may fail, but it may not lie.
}
