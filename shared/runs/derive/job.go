package derive

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// job is one run's derivation in one generation, over as many rounds as it takes.
type job struct {
	Target
	limit position // It folds nothing from here on.
	live  bool     // It is in the live generation, and so writes webhook notices.

	step       step
	reached    position  // How far the stored summary is known to have come.
	unreadable bool      // The stored summary cannot be read.
	oldest     time.Time // The arrival of the first slot that this job committed.
	failures   int
	done       bool
	err        error
}

func newJob(target Target) *job { return &job{Target: target, limit: endOfLog} }

func newJobs(targets []Target) []*job {
	jobs := make([]*job, len(targets))
	for i, target := range targets {
		jobs[i] = newJob(target)
	}
	return jobs
}

func unfinished(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.done })
}

func errorsOf(jobs []*job) []error {
	errs := make([]error, len(jobs))
	for i, j := range jobs {
		errs[i] = j.err
	}
	return errs
}

func (j *job) end(err error) { j.done, j.err, j.step = true, err, step{} }

// committed notes how a job's transaction went. After any failure the summary
// is read again, which shows whether the transaction got through after all.
func (j *job) committed(err error) {
	if err == nil {
		j.reached = positionOf(j.step.run)
		if j.oldest.IsZero() {
			j.oldest = j.step.oldest
		}
	}
	switch {
	case err != nil:
		// A lost race is another deriver's progress, so it counts for less.
		limit := maxFailures
		if errors.Is(err, store.ErrStale) {
			limit *= 4
		}
		if j.failures++; j.failures >= limit {
			j.end(fmt.Errorf("write the summary of %v: %w", j.Run, err))
		}
	case j.step.more:
		j.failures = 0
	default:
		j.end(j.step.err)
	}
}
