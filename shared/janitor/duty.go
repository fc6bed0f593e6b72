package janitor

import "context"

// Duty is one of the janitor's jobs.
type Duty struct {
	Name string // In its log line and its errors.
	// Share is its part of the time that a pass has, against the other duties'
	// shares. Time that it does not use goes to those after it.
	Share int
	// LongRunning is set if it is normal for the duty to have more to do for
	// many passes on end, so that this raises no alarm.
	LongRunning bool
	// Run does a bounded part of the duty. It sets p.Report.More if it could go on at once.
	Run func(ctx context.Context, p *Pass) error
}
