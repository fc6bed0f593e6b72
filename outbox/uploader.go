package outbox

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/internal/upload"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// ErrOffline is a pass's Failure while the host reports no connectivity.
var ErrOffline = upload.ErrOffline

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
	sender *upload.Sender
	poll   time.Duration
	inPass chan struct{} // A lock on sender.
}

// NewUploader returns the uploader of box. One is enough for each open outbox.
func NewUploader(box *Outbox, opts UploaderOptions) (*Uploader, error) {
	c, err := newClient(opts, box.queue.Limits.RequestTimeout, box.queue.Now)
	if err != nil {
		return nil, err
	}
	sender := &upload.Sender{Queue: box.queue, Rules: box.queue.Rules, Client: c, Random: opts.Random, Device: wire.DeviceReport{
		DeviceID: queue.CutChars(opts.DeviceID, wire.MaxReportTextChars),
		Name:     queue.CutChars(opts.DeviceName, wire.MaxReportTextChars),
		App:      queue.CutChars(opts.App, wire.MaxReportTextChars),
	}}
	if opts.Random == nil {
		sender.Random = rand.Float64
	}
	if opts.OnProgress != nil {
		sender.OnProgress = func(report upload.Report) { opts.OnProgress(Report(report)) }
	}
	if opts.NoReports || box.IsImport() { // An import is no device.
		sender.Rules.ReportEvery = 0
	}
	return &Uploader{sender: sender, poll: opts.Poll, inPass: make(chan struct{}, 1)}, nil
}

func newClient(opts UploaderOptions, timeout time.Duration, now func() time.Time) (*client.Client, error) {
	return client.New(opts.URL, opts.AllowHTTP, opts.Transport, opts.Token, timeout, now)
}

// Run uploads until ctx ends, and returns its error, or until the file fails.
// It wakes on a new row, on SetOnline and Wake, and on its timer.
func (u *Uploader) Run(ctx context.Context) error {
	for {
		report, err := u.Step(ctx)
		if err != nil {
			return err
		}
		if u.poll > 0 {
			report.Next = min(report.Next, u.poll)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-u.sender.Queue.Signals:
		case <-time.After(report.Next):
		}
	}
}

// Step does what is due by the policy's timers: it uploads, looks for a
// restore, reports and prunes. Call it again after the report's Next, or sooner
// if rows are added.
func (u *Uploader) Step(ctx context.Context) (Report, error) {
	return u.inTurn(ctx, (*upload.Pass).Step)
}

// SetOnline passes on what the host knows of connectivity. While it is false
// nothing is attempted or counted, and true does what [Uploader.Wake] does.
func (u *Uploader) SetOnline(online bool) {
	u.sender.Offline.Store(!online)
	if online {
		u.Wake()
	}
}

// Wake makes the next scheduled pass happen now, whatever the backoff timers
// say, and sends the events that are held to share a request. Only a
// Retry-After still counts. Call it after a sign-in. It does not block.
func (u *Uploader) Wake() {
	u.sender.Woken.Store(true)
	u.sender.Queue.Signal()
}

// Sync makes one pass now, whatever the timers say. It ends when no row is
// due, or at the first failure that holds the queue.
func (u *Uploader) Sync(ctx context.Context) (Report, error) {
	defer u.sender.Queue.Signal() // The timers that Run sleeps on may have changed.
	return u.inTurn(ctx, (*upload.Pass).Sync)
}

// Finish does what a short-lived program owes after its last [Uploader.Sync]:
// it looks for a restore unless an upload has just done so, reports any change
// at once, and prunes. The report's Failure is then a warning, and affects no row.
func (u *Uploader) Finish(ctx context.Context) (Report, error) {
	defer u.sender.Queue.Signal()
	return u.inTurn(ctx, (*upload.Pass).Finish)
}

// inTurn runs work in a new pass, once no other pass of this uploader is under way.
func (u *Uploader) inTurn(ctx context.Context, work func(*upload.Pass, context.Context) error) (Report, error) {
	select {
	case u.inPass <- struct{}{}:
		defer func() { <-u.inPass }()
		p := &upload.Pass{Sender: u.sender}
		err := work(p, ctx)
		p.End(ctx, err)
		return Report(p.Report), err
	case <-ctx.Done():
		return Report{}, ctx.Err()
	}
}

// DeviceID returns the id under which the file reports, unless the app has chosen one.
func (o *Outbox) DeviceID(ctx context.Context) (id string, err error) {
	id, err = queue.Get(ctx, o.queue, (*queue.DB).DeviceID)
	return id, wrap(err, "read the device's id")
}
