package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// reportEvery stands for the day after which a device reports though nothing has changed.
const reportEvery = 40 * time.Minute

// maxSteps is far above what any schedule needs, so passing it means a busy loop.
const maxSteps = 20_000

// device is a phone or a till: an app, its outbox file and its uploader.
type device struct {
	*world
	deviceSetup
	ledger
	budget
	dice   dice
	active episodes
	path   string

	app         *process // Nil while it is down.
	waiting     []write  // What the app will write once it is up again.
	skew        time.Duration
	hasJumped   bool // Its clock has been wrong.
	signIns     int
	token       string
	accountOf   map[string]string // By the Authorization header of each token.
	nextID      string
	steps       int
	inFlight    int    // Its requests that the service is working on.
	hasUploaded bool   // A request with rows has left.
	lastAck     []byte // For a cache on the way to repeat.
}

// process is one life of the app.
type process struct {
	box      *outbox.Outbox
	uploader *outbox.Uploader
	cancel   context.CancelFunc // Of the step under way.
	roused   bool
	wake     func()
}

func newDevice(w *world, setup deviceSetup, dir string) *device {
	d := &device{
		world: w, deviceSetup: setup, ledger: ledger{byID: map[string]*entry{}}, accountOf: map[string]string{},
		dice: newDice(w.seed, uint64(10+len(w.fleet))), path: filepath.Join(dir, setup.name),
	}
	d.signIn()
	d.boot()
	return d
}

func (d *device) clock() time.Time { return d.now().Add(d.skew) }

func (d *device) boot() {
	opts := outbox.Options{Owner: outbox.FirstToSignIn, Limits: policy.Default(), Now: d.clock, NewID: func() string { return d.nextID }}
	opts.Limits.BatchRows, opts.Limits.KeepSent = d.batchRows, d.keepSent
	opts.Limits.AskEvery, opts.Limits.ReportEvery, opts.Limits.Linger = askEvery, reportEvery, d.linger
	if d.knowsOwner {
		opts.Owner = outbox.Owner(d.who.Account, d.who.Branch)
	}
	p := &process{wake: func() {}}
	var err error
	if p.box, err = outbox.Open(d.path, opts); !d.ok(err) {
		return
	}
	d.app = p
	p.uploader, err = outbox.NewUploader(p.box, outbox.UploaderOptions{
		URL: "https://counterfoil.invalid", Token: d.currentToken, Transport: link{d, p}, Random: d.dice.Float64, DeviceID: d.name,
	})
	if d.ok(err) {
		d.start(0, func() { d.upload(p) })
	}
}

// upload is Uploader.Run on the virtual clock, with an audit after every step.
func (d *device) upload(p *process) {
	for d.app == p && !d.stopped {
		if saver := d.active[batterySaver]; saver != nil && saver.chance(saver.level) {
			d.meet(wakeUpDeferred)
			if !d.sleep(saver.upTo(4*time.Minute)) || d.app != p {
				return
			}
		}
		ctx, cancel := context.WithCancel(context.Background())
		p.cancel, p.roused = cancel, false
		report, err := p.uploader.Step(ctx)
		if cancel(); d.app != p || d.stopped || !errors.Is(err, context.Canceled) && !d.ok(err) {
			return
		}
		if d.steps++; d.steps > maxSteps {
			d.fail(nothingBreaks, "the uploader of %s never rests", d.name)
		}
		if d.audit(report.Sent+report.Repaired > 0); !p.roused {
			d.await(max(report.Next, time.Millisecond), &p.wake)
		}
	}
}

func (p *process) rouse() {
	p.roused = true
	p.wake()
}

func (d *device) powerOff() {
	if d.app != nil {
		d.ok(d.app.box.Close())
		d.app = nil
	}
}

// crash goes on from a copy of the files as they are, since closing would tidy them.
func (d *device) crash() {
	from := d.path
	d.path += "+"
	for _, suffix := range []string{"", "-wal"} {
		if data, err := os.ReadFile(from + suffix); !errors.Is(err, fs.ErrNotExist) && d.ok(err) {
			d.ok(os.WriteFile(d.path+suffix, data, 0o600))
		}
	}
	d.powerOff()
}

// react does what the beginning or the end of an episode does at once.
func (d *device) react(e *episode, begins bool) {
	d.renew()
	switch c := e.Condition; {
	case c == crashed && begins:
		d.meet(c)
		d.crash()
	case c == crashed:
		d.boot()
		d.audit(true)
		for _, w := range d.waiting {
			d.write(w)
		}
	case c == clockJumped && begins:
		d.meet(c)
		d.skew, d.hasJumped = e.jump, true
	case c == clockJumped:
		d.skew = 0
	case c == otherUser && begins && !d.knowsOwner && !d.hasUploaded:
		d.active[c] = nil // The other user may rightly be the first to sign in.
	case c == otherUser && begins:
		d.mustRefuseStranger()
		d.signIn()
	case c == otherUser, c == tokenExpired:
		d.signIn()
	case d.app == nil:
	case c == resent && begins:
		d.meet(c)
		_, err := d.app.box.ResendAll(context.Background())
		d.ok(err)
		d.audit(true)
		d.app.rouse()
	case c == personDecides && begins:
		d.decide(e)
	case c == disconnected && e.level > 0.5: // Otherwise the host does not notice.
		d.app.uploader.SetOnline(!begins)
		d.app.rouse()
	}
}

func (d *device) signIn() {
	who, expires := d.who, d.now().Add(24*time.Hour)
	if d.active[otherUser] != nil {
		who.Account = stranger
	}
	if d.active[tokenExpired] != nil {
		expires = d.now().Add(-time.Hour)
	}
	d.signIns++
	who.Subject = fmt.Sprintf("%s, sign-in %d", d.name, d.signIns)
	d.token = d.cloud.sign(who, expires)
	d.accountOf["Bearer "+d.token] = who.Account
}

func (d *device) currentToken(_ context.Context, refused string) (string, error) {
	if e := d.active[tokenExpired]; e != nil && refused != "" {
		if d.meet(tokenExpired); e.chance(0.2) {
			d.active[tokenExpired] = nil
			d.signIn()
		} else if e.chance(0.2) {
			return "", errors.New("the issuer does not answer")
		}
	}
	if d.active[otherUser] != nil {
		d.meet(otherUser)
	}
	return d.token, nil
}

func (d *device) write(w write) {
	if d.app == nil {
		d.waiting = append(d.waiting, w)
		return
	}
	if w.rival != nil && !w.rival.confirmed {
		return
	}
	if w.rival != nil && d.restores {
		w.rival.contested, w.rows[0].contested = true, true
	}
	d.logf("%s: queues %d rows, from %v", d.name, len(w.rows), w.rows[0])
	var err error
	if w.recorded {
		err = d.record(w.rows[0])
	} else {
		_, err = d.app.box.AddAll(context.Background(), w.rows[0].kind, func(yield func(json.RawMessage, error) bool) {
			for i := 0; i < len(w.rows) && yield([]byte(w.rows[i].body), nil); i++ {
			}
		})
	}
	if d.ok(err) {
		d.enterRows(w.rows)
		d.renew()
		d.app.rouse()
	}
}

// record works out by itself the body that the Recorder ought to write.
func (d *device) record(r *row) error {
	ctx := context.Background()
	d.nextID = r.id
	if r.stamp(d.clock()); r.eventType == wire.RunStarted {
		var payload struct{ WorkflowID string }
		err := json.Unmarshal([]byte(r.payload), &payload)
		if err == nil {
			_, err = d.app.box.StartRun(ctx, r.runID, payload.WorkflowID)
		}
		return err
	}
	recorder, err := d.app.box.ResumeRun(ctx, r.runID)
	if err != nil {
		return err
	}
	return recorder.Record(ctx, r.eventType, []byte(r.payload))
}
