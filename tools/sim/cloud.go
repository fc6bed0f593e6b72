package sim

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// How long each function lives. Nothing that it began lands later.
const (
	requestLife = 25 * time.Second
	deriveLife  = time.Minute
	janitorLife = 4 * time.Minute
)

const maxDeliveries = 4 // Then a message goes to the dead-letter queue.

var (
	errGone      = errors.New("the process is gone")
	errThrottled = errors.New("throttled")
	errTimedOut  = errors.New("timed out")
	errConflict  = errors.New("transaction conflict")
)

// rules are strict enough for short runs to break.
var rules = summary.Rules{MaxSteps: 12, FailedShareMinSteps: 3, MaxNodeRepeats: 3, DenyTargets: []string{deniedHost}}

// cloud is the production service, on storage and a queue that fail.
type cloud struct {
	*world
	dice     dice
	active   episodes
	live     *storage // What a function that begins now works on.
	storages int      // How many there have been.
	tokens   auth.Config
	admin    http.Header

	api      http.Handler
	deriver  *derive.Deriver
	janitor  *upkeep.Janitor
	receiver *receiver
	// trueTimes has the true time of each wrong reading of the clock, by its milliseconds.
	trueTimes map[int64]time.Time
	batch     *[]store.Run // Messages that a deriver is about to get.
}

func newCloud(w *world) *cloud {
	c := &cloud{
		world: w, dice: newDice(w.seed, 1),
		tokens: auth.Config{Secrets: []string{"a secret that only the simulator uses"}, Now: w.now},
	}
	c.trueTimes = map[int64]time.Time{}
	c.live, c.receiver = c.newStorage(memstore.NewTable(), memstore.NewArchive()), &receiver{cloud: c, handled: map[string]announcement{}}
	c.deploy()
	c.admin = http.Header{"Authorization": {"Bearer " + c.sign(auth.Principal{Subject: "operator", Role: auth.Admin}, w.now().AddDate(1, 0, 0))}}
	w.ok(c.inspector().change(http.MethodPut, "/v1/products?account="+shop, `{"products":[{"product_id":"`+knownProduct+`"}]}`))
	return c
}

// deploy makes new functions, which remember nothing.
func (c *cloud) deploy() {
	verifier, err := auth.New(c.tokens)
	c.ok(err)
	config := service.Config{
		Table: table{c}, Archive: archive{c}, Waker: c, Verifier: verifier, Rules: rules,
		Retention: c.retention, Lag: c.lag, Now: c.clock, Sleep: c.pause, Concurrency: 1,
		Webhooks: c.webhooks, NoticeWaker: c.receiver,
	}
	if c.isServe() {
		config.ConfirmClockAfter = confirmClockAfter
	} else {
		config.CatalogLife, config.BlocksLife = catalog.CloudLife, access.CloudLife
	}
	c.api, c.deriver, c.janitor = service.Uploads(config), service.Deriver(config), service.Janitor(config)
	c.receiver.connect(config)
}

func (c *cloud) sign(who auth.Principal, expires time.Time) string {
	token, err := c.tokens.Sign(who, expires)
	c.ok(err)
	return token
}

// strikes reports whether a fault of the service happens now.
func (c *cloud) strikes(fault Condition) bool {
	e := c.active[fault]
	if e == nil || !e.chance(e.level) {
		return false
	}
	c.meet(fault)
	return true
}

// invocation is one run of a function. Storage calls without one in their
// context are the simulator's own, and are instant and sound.
type invocation struct {
	name     string
	storage  *storage
	deadline time.Duration
	cancel   context.CancelFunc
	calls    int
	// A killed function runs on to its end, but nothing that it does has any effect.
	killed bool
}

type invocationKey struct{}

func invocationOf(ctx context.Context) *invocation {
	inv, _ := ctx.Value(invocationKey{}).(*invocation)
	return inv
}

// invoke runs a function in the current task, and reports whether it lived to answer.
func (c *cloud) invoke(name string, life time.Duration, function func(context.Context)) bool {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	inv := &invocation{name: name, storage: c.live, deadline: c.elapsed + life, cancel: cancel}
	function(context.WithValue(ctx, invocationKey{}, inv))
	return !inv.killed && !c.isStopped(inv) && !c.stopped && !c.strikes(functionKilled)
}

// isStopped reports whether a function's process was stopped for a restore. On AWS it runs on, with the old table.
func (c *cloud) isStopped(inv *invocation) bool { return c.isServe() && inv.storage != c.live }

// pause is the service's sleep, which ends at the function's deadline.
func (c *cloud) pause(ctx context.Context, wait time.Duration) error {
	inv := invocationOf(ctx)
	if inv == nil {
		return nil
	}
	if inv.killed || !c.sleep(max(0, min(wait, inv.deadline-c.elapsed))) || c.isStopped(inv) {
		inv.killed = true
		inv.cancel()
		return errGone
	}
	if c.elapsed < inv.deadline {
		return nil
	}
	if ctx.Err() == nil {
		c.meet(deadlinePassed)
		inv.cancel()
	}
	return context.DeadlineExceeded
}

// call begins every storage call. It is where other tasks get their turn.
func (c *cloud) call(ctx context.Context, operation string, on store.Key) error {
	const maxCalls = 200_000 // Far above what any schedule needs.
	inv := invocationOf(ctx)
	if inv == nil {
		return nil
	}
	if inv.calls++; inv.calls > maxCalls {
		c.fail(nothingBreaks, "%s never stops calling storage", inv.name)
	}
	latency := c.dice.upTo(10 * time.Millisecond)
	if e := c.active[slowStorage]; c.strikes(slowStorage) {
		if latency = e.upTo(time.Second); e.chance(0.03) {
			latency = e.upTo(pick(e.dice, requestLife, janitorLife))
		}
	}
	if inv.name == slowReadName && inv.calls == 2 {
		latency = c.dice.upTo(15 * time.Second)
	}
	if err := c.pause(ctx, latency); err != nil {
		return err
	}
	if c.trace != nil {
		c.logf("  %s: %s %s %s", inv.name, operation, on.Partition, on.Sort)
	}
	if c.strikes(functionKilled) {
		inv.killed = true
		return c.pause(ctx, 0)
	}
	if c.strikes(throttled) {
		return errThrottled
	}
	return nil
}

// timeOut leaves a write in doubt: it has happened, will happen within the
// function's life, or never will.
func (c *cloud) timeOut(ctx context.Context, e *episode, commit func() error) error {
	switch e.IntN(3) {
	case 0:
		_ = commit() // Nobody hears how it went.
	case 1:
		c.after(e.upTo(min(invocationOf(ctx).deadline-c.elapsed, pick(e.dice, 2*time.Second, janitorLife))), func() {
			if commit() == nil {
				c.meet(lateCommit)
			}
		})
	}
	return errors.Join(errTimedOut, c.pause(ctx, e.upTo(time.Second)))
}

// Wake implements store.Waker. It works after the deadline, as a function keeps a reserve for it.
func (c *cloud) Wake(ctx context.Context, runs []store.Run) error {
	inv := invocationOf(ctx)
	if inv == nil {
		return errors.Join(c.deriver.Derive(ctx, runs)...)
	}
	if inv.killed = inv.killed || c.strikes(functionKilled); inv.killed {
		return errGone
	}
	var err error
	for _, run := range runs {
		if c.strikes(messageLost) {
			err = pick(c.dice, nil, errTimedOut)
			continue
		}
		c.deliver(run, 1)
		if c.strikes(messageRepeated) {
			c.after(c.dice.upTo(pick(c.dice, time.Second, 3*time.Minute)), func() { c.deliver(run, 1) })
		}
	}
	return err
}

// deliver batches messages for a moment. Unlike a FIFO queue it lets two
// derivers have one run at once, as they do when a message's visibility runs out.
func (c *cloud) deliver(run store.Run, delivery int) {
	if c.batch == nil {
		runs := new([]store.Run)
		c.batch = runs
		c.start(c.dice.upTo(300*time.Millisecond), func() {
			c.batch = nil
			var errs []error
			lived := c.invoke("derive", deriveLife, func(ctx context.Context) { errs = c.deriver.Derive(ctx, *runs) })
			for i, run := range *runs {
				if (!lived || errs[i] != nil) && delivery < maxDeliveries {
					c.after(2*deriveLife, func() { c.deliver(run, delivery+1) })
				}
			}
		})
	}
	if !slices.Contains(*c.batch, run) {
		*c.batch = append(*c.batch, run)
	}
}
