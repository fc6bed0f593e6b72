package outbox

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// ErrOffline is a pass's Failure while the host reports no connectivity.
var ErrOffline = errors.New("the device is offline")

// ErrPlainHTTP refuses an http address on another host, unless AllowHTTP is set.
var ErrPlainHTTP = client.ErrPlainHTTP

// UploaderOptions say where rows go. URL and Token are required.
type UploaderOptions struct {
	// URL is the service's address, without /v1.
	URL   string
	Token TokenSource
	// AllowHTTP permits plain HTTP to a host other than this one.
	AllowHTTP bool
	// Transport defaults to [http.DefaultTransport]. Redirects are never followed.
	Transport http.RoundTripper
	// Random returns the jitter's numbers, from 0 to 1.
	Random func() float64
	// Poll is how often [Uploader.Run] looks for rows that other processes
	// have added. Leave it zero if there are none, and save the battery.
	Poll time.Duration
	// OnProgress is called after each upload with the pass's report so far.
	OnProgress func(Report)
	// DeviceName and App describe the device in its reports, such as "till-2" and "pos/3.1.0".
	DeviceName, App string
	// DeviceID names the device in its reports. By default it is a UUID that is made once and kept in the file.
	DeviceID string
	// NoReports keeps the uploader from telling the service how many rows are pending or stuck.
	NoReports bool
}

// Report is what one pass did.
type Report struct {
	Sent     int // Rows that the service confirmed.
	Parked   int // Rows that were rejected or refused.
	Repaired int // Rows queued again because the service lacked them.
	// Failure is why the pass ended early, or nil. It is the network's or the
	// service's; a method's own error is the file's or the context's.
	Failure error
	// Next is how long until [Uploader.Step] has more to do. Only Step sets it.
	Next time.Duration
}

// Uploader sends an outbox's rows to the service. It starts no goroutine:
// call [Uploader.Run] in one, or [Uploader.Step] from the host's scheduler.
type Uploader struct {
	box        *Outbox
	rules      machine.Rules
	client     *client.Client
	random     func() float64
	poll       time.Duration
	onProgress func(Report)
	device     wire.DeviceReport // What every report starts from.
	offline    atomic.Bool
	woken      atomic.Bool
	inPass     chan struct{} // A lock on all that follows.

	vouchedFor bool // An acknowledgment has shown this uploader that no restore is unnoticed.
	tokenCheck timer
}

// NewUploader returns the uploader of box. One is enough for each open outbox.
func NewUploader(box *Outbox, opts UploaderOptions) (*Uploader, error) {
	c, err := newClient(opts, box.limits.RequestTimeout, box.now)
	if err != nil {
		return nil, err
	}
	if opts.Random == nil {
		opts.Random = rand.Float64
	}
	rules := box.rules
	if opts.NoReports || box.isImport { // An import is no device.
		rules.ReportEvery = 0
	}
	return &Uploader{
		rules: rules, device: wire.DeviceReport{
			DeviceID: cutChars(opts.DeviceID, wire.MaxReportTextChars),
			Name:     cutChars(opts.DeviceName, wire.MaxReportTextChars),
			App:      cutChars(opts.App, wire.MaxReportTextChars),
		},

		box: box, random: opts.Random, poll: opts.Poll, onProgress: opts.OnProgress, inPass: make(chan struct{}, 1),
		client: c,
	}, nil
}

func newClient(opts UploaderOptions, timeout time.Duration, now func() time.Time) (*client.Client, error) {
	return client.New(opts.URL, opts.AllowHTTP, opts.Transport, opts.Token, timeout, now)
}

// SetOnline passes on what the host knows of connectivity. While it is false
// nothing is attempted or counted, and true does what [Uploader.Wake] does.
func (u *Uploader) SetOnline(online bool) {
	u.offline.Store(!online)
	if online {
		u.Wake()
	}
}

// Wake makes the next scheduled pass happen now, whatever the backoff timers
// say, and sends the events that wait for company. Only a Retry-After still
// counts. Call it when someone has signed in. It does not block.
func (u *Uploader) Wake() {
	u.woken.Store(true)
	u.box.signal()
}

// Sync makes one pass now, whatever the timers say. It ends when no row is
// due, or at the first failure that holds the queue.
func (u *Uploader) Sync(ctx context.Context) (Report, error) {
	defer u.box.signal() // The timers that Run sleeps on may have changed.
	return u.inTurn(ctx, func(p *pass) error {
		if p.isOffline() {
			return nil
		}
		if err := p.wake(ctx, (*machine.Machine).Force); err != nil {
			return err
		}
		if err := p.begin(ctx); err != nil {
			return err
		}
		return p.run(ctx)
	})
}

// Finish does what a short-lived program owes after its last [Uploader.Sync]:
// it looks for a restore unless an upload has just done so, reports any change
// at once, and prunes. The report's Failure is then a warning, and affects no row.
func (u *Uploader) Finish(ctx context.Context) (Report, error) {
	defer u.box.signal()
	return u.inTurn(ctx, func(p *pass) error {
		err := p.box.adjust(ctx, p.rules, func(_ *database, m *memory) error {
			m.Leave(!p.vouchedFor)
			return nil
		})
		if err != nil {
			return err
		}
		if err := p.run(ctx); err != nil {
			return err
		}
		p.report.Failure = cmp.Or(p.report.Failure, p.choreFailure)
		_, err = p.prune(ctx)
		return err
	})
}

// inTurn runs work in a new pass, once no other pass of this uploader is under way.
func (u *Uploader) inTurn(ctx context.Context, work func(*pass) error) (Report, error) {
	select {
	case u.inPass <- struct{}{}:
		defer func() { <-u.inPass }()
		p := &pass{Uploader: u}
		err := work(p)
		return p.report, err
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
}
