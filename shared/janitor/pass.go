package janitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Pass is what one duty works with during one pass, and its report so far.
type Pass struct {
	*Janitor
	AsOf      time.Time // The time against which the age of payloads is judged.
	asOfGiven bool      // AsOf is an operator's choice, not the clock's reading.

	mu       sync.Mutex // Guards the fields below while several runs are worked on at once.
	Report   Report
	Advanced bool // The duty has got further, whether or not the report counts what it did.
}

// RunDuties runs duties in turn, each with its own deadline. caughtUp is true
// if none has more to do, the long-running ones aside.
func (j *Janitor) RunDuties(ctx context.Context, asOf time.Time, duties ...Duty) (total Report, caughtUp bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, PassTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	sharesLeft := 0
	for _, d := range duties {
		sharesLeft += d.Share
	}
	total, caughtUp = Report{Problems: []Problem{}}, true
	for _, d := range duties {
		timeout := time.Until(deadline) / time.Duration(sharesLeft) * time.Duration(d.Share)
		sharesLeft -= d.Share
		report, dutyErr := j.runDuty(ctx, asOf, d, timeout)
		caughtUp = caughtUp && (!report.More || d.LongRunning)
		report.More = report.More || total.More
		total.Add(report)
		err = errors.Join(err, dutyErr)
	}
	if n := len(total.Problems); n > 0 {
		j.Metrics.Emit(metrics.Count(metrics.JanitorProblems, n))
	}
	return total, caughtUp, err
}

// runDuty runs one duty and logs what it did. Running out of time is an error
// only if the duty got nowhere. Otherwise the next pass goes on with it.
func (j *Janitor) runDuty(ctx context.Context, asOf time.Time, d Duty, timeout time.Duration) (Report, error) {
	dutyCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	p := &Pass{Janitor: j, AsOf: asOf, asOfGiven: !asOf.IsZero()}
	if !p.asOfGiven {
		p.AsOf = j.Now()
	}
	began := time.Now()
	err := d.Run(dutyCtx, p)

	worked := p.Advanced || p.Report.didWork()
	outOfTime := err != nil && dutyCtx.Err() != nil && ctx.Err() == nil
	if outOfTime && worked {
		p.Report.More, err = true, nil
	}
	level := slog.LevelDebug // An idle duty is silent by default, since log lines cost money.
	if worked {
		level = slog.LevelInfo
	}
	fields := []slog.Attr{
		slog.String("duty", d.Name), slog.Int64("ms", time.Since(began).Milliseconds()),
		slog.Bool("more", p.Report.More), slog.Bool("outOfTime", outOfTime), slog.Int("problems", len(p.Report.Problems)),
		slog.Int("checked", p.Report.Checked), slog.Int("archived", p.Report.Archived),
		slog.Int("dropped", p.Report.Dropped), slog.Int("rebuilt", p.Report.Rebuilt),
	}
	fields = slices.DeleteFunc(fields, isZero)
	if err != nil {
		level, fields = slog.LevelWarn, append(fields, slog.String("error", err.Error()))
		err = fmt.Errorf("%s: %w", d.Name, err)
	}
	j.Log.LogAttrs(ctx, level, "janitor duty", fields...)
	return p.Report, err
}

func isZero(field slog.Attr) bool {
	return field.Value.Equal(slog.IntValue(0)) || field.Value.Equal(slog.BoolValue(false))
}

// RunOnce runs a single piece of work as a duty, outside the passes.
func (j *Janitor) RunOnce(ctx context.Context, name string, run func(context.Context, *Pass) error) error {
	_, _, err := j.RunDuties(ctx, time.Time{}, Duty{Name: name, Share: 1, Run: run})
	return err
}

// UpdateReport changes the report. It is safe to call from several goroutines.
func (p *Pass) UpdateReport(change func(*Report)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.Report)
}

// RunProblem logs and reports that a run could not be dealt with.
func (p *Pass) RunProblem(ctx context.Context, run store.Run, err error) {
	p.Problem(ctx, ProblemOf(run, err.Error()))
}

// AccountProblem logs and reports that an account could not be dealt with.
func (p *Pass) AccountProblem(ctx context.Context, account string, err error) {
	p.Problem(ctx, Problem{Account: account, Reason: err.Error()})
}

func (p *Pass) Problem(ctx context.Context, problem Problem) {
	if ctx.Err() != nil {
		return // The duty ran out of time, which says nothing about this item.
	}
	p.Log.ErrorContext(ctx, "janitor problem", "account", problem.Account, "runId", problem.RunID, "error", problem.Reason)
	p.UpdateReport(func(r *Report) { r.addProblem(problem) })
}

// EachRun calls do for each of runs, a few at a time, and reports those that
// fail. It returns true if any call changed something.
func (p *Pass) EachRun(ctx context.Context, runs []store.Run, do func(i int) (changed bool, err error)) bool {
	limited := p.Deps
	limited.Concurrency = min(limited.Concurrency, RunsAtOnce)
	changed := make([]bool, len(runs))
	errs := limited.Each(len(runs), func(i int) (err error) {
		changed[i], err = do(i)
		return err
	})
	for i, err := range errs {
		if err != nil {
			p.RunProblem(ctx, runs[i], err)
		}
	}
	return slices.Contains(changed, true)
}
