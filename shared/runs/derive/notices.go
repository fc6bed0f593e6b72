package derive

import (
	"context"
	"errors"
	"slices"

	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// errReplaced means that a rebuild has replaced the generation which a deriver took for the live one.
var errReplaced = errors.New("a rebuild replaced the live generation meanwhile")

// announced is the part of a summary that webhooks tell of.
type announced struct {
	outcome wire.Status // Empty while the run has none.
	flags   []summary.Flag
}

func announcedOf(run views.Run) announced {
	a := announced{flags: run.Flags}
	if end := run.State.LastEnd; end != nil {
		a.outcome = end.Outcome
	}
	return a
}

// noticesSince lists what is new in run, which was folded on from before.
func noticesSince(before announced, run views.Run) []notice.Notice {
	var notices []notice.Notice
	if end := run.State.LastEnd; end != nil && end.Outcome != before.outcome {
		notices = append(notices, notice.ForOutcome(run.Name, end.Seq))
	}
	for _, flag := range run.Flags {
		if !slices.ContainsFunc(before.flags, func(old summary.Flag) bool { return old.Rule == flag.Rule }) {
			notices = append(notices, notice.ForFlag(run.Name, string(flag.Rule)))
		}
	}
	return notices
}

func (d *Deriver) announcesRuns() bool {
	return d.Notices.Has(notice.RunFinished) || d.Notices.Has(notice.RunFlagged)
}

// confirmLive ends the jobs that would announce a run which has no summary, if
// gen is no longer live. The summary may have been deleted with its generation,
// and what it said has then been announced already.
func (d *Deriver) confirmLive(ctx context.Context, gen views.Generation, jobs []*job) {
	doubtful := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return len(j.step.notices) == 0 || j.step.run.Rev != store.Absent })
	if len(doubtful) == 0 {
		return
	}
	gens, err := views.ReadGenerations(ctx, d.Table)
	if err == nil && gens.Live != gen {
		err = errReplaced
	}
	if err != nil {
		for _, j := range doubtful {
			j.end(err)
		}
	}
}

// following returns jobs that take the generation being built as far as the live
// jobs have come. Only the live generation writes notices, so an event that the
// other had folded first would go unannounced when readers switch to it.
func following(live []*job) []*job {
	jobs := make([]*job, len(live))
	for i, j := range live {
		jobs[i] = newJob(j.Target)
		if !j.unreadable { // Such a summary never moves again, and only the rebuild can mend it.
			jobs[i].limit = j.reached
		}
	}
	return jobs
}
