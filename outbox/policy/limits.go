// Package policy decides what becomes of an outbox row. It is pure: replies
// and numbers go in and decisions come out, with no clock, file or network.
package policy

import "time"

// Limits are the numbers that the policy works with. Start from [Default].
type Limits struct {
	// BatchRows and BatchBytes bound one request, before gzip. A row larger
	// than BatchBytes travels alone.
	BatchRows  int
	BatchBytes int
	// Backoff is the wait after the first, second, … failed attempt. The last
	// step repeats, and is how often a stalled row is probed.
	Backoff []time.Duration
	// Jitter is the share of a wait, from 0 to 1, by which it may vary, so
	// that devices cut off together do not come back together.
	Jitter float64
	// MaxRetryAfter caps Retry-After, which any proxy can send.
	MaxRetryAfter time.Duration
	// StuckAfter is how many failed attempts make a row show as stuck.
	StuckAfter int
	// SplitAfter is how many times a batch may fail before its rows, and not
	// the network, come under suspicion.
	SplitAfter int
	// Repairs is how often gaps may send one row again. It then becomes stuck.
	Repairs int
	// History is how many attempts are remembered for one row.
	History int
	// KeepSent is how long a confirmed row is kept for re-upload.
	KeepSent time.Duration
	// RequestTimeout ends a request that a half-open connection would hang.
	RequestTimeout time.Duration
	// Linger is how long a run's first event waits for others to share its request.
	// Later ones wait seven times as long, up to 168 seconds or Linger itself.
	// Zero sends each at once, which costs the service's owner far more.
	Linger time.Duration
	// AskEvery is how often an idle device asks whether the service has been
	// restored from a backup. With zero only uploads ask, which costs nothing.
	AskEvery time.Duration
	// ReportEvery is how often a device reports when nothing has changed. Zero
	// switches reports off.
	ReportEvery time.Duration
}

// Default returns the limits that docs/protocol.md describes.
func Default() Limits {
	return Limits{
		BatchRows:      200,
		BatchBytes:     2 << 20, // Half of what the service takes, and quick enough on a poor link.
		Backoff:        []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 5 * time.Minute},
		Jitter:         0.2,
		MaxRetryAfter:  15 * time.Minute,
		StuckAfter:     5,
		SplitAfter:     2,
		Repairs:        3,
		History:        20,
		KeepSent:       72 * time.Hour,
		RequestTimeout: 30 * time.Second, // The service gives up after 25.
		Linger:         24 * time.Second,
		AskEvery:       24 * time.Hour,
		ReportEvery:    24 * time.Hour,
	}
}
