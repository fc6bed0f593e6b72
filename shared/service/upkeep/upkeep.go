// Package upkeep lists the janitor's duties, and runs the tasks that an operator asks for.
package upkeep

import (
	"context"
	"time"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/erasure"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/meter/counting"
	"github.com/counterfoil/counterfoil/shared/rebuild"
	"github.com/counterfoil/counterfoil/shared/runs/reconcile"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/webhooks"
)

// Janitor does all of the service's background work.
type Janitor struct {
	*janitor.Janitor
	reconcile.Reconciler
	erasure.Eraser
	rebuild.Rebuilder
	Retention retention.Periods
}

// New gives a janitor its duties.
func New(j *janitor.Janitor, periods retention.Periods) *Janitor {
	return &Janitor{j, reconcile.Reconciler{Janitor: j}, erasure.Eraser{Janitor: j}, rebuild.Rebuilder{Janitor: j}, periods}
}

// duties are done in this order in every pass.
func (j *Janitor) duties() []janitor.Duty {
	return []janitor.Duty{
		counting.Count, // It is first because it stores the catalog, which tells a new table by what the others write.
		reconcile.WatchClock, reconcile.Look, reconcile.RetryLagging, reconcile.CloseMonths,
		erasure.FinishAccounts, retention.FinishDrops, counting.Fold, devices.ForgetSilent, retention.TrimChanges,
		j.Retention.Expire(), j.Retention.Archive(), webhooks.WatchBacklog, rebuild.Continue,
	}
}

// Pass does a bounded part of every duty. A duty that fails, or runs out of
// time, stops no other. asOf is normally zero. Otherwise it replaces the clock
// in judging the age of payloads, and is never saved.
func (j *Janitor) Pass(ctx context.Context, asOf time.Time) (janitor.Report, error) {
	report, caughtUp, err := j.RunDuties(ctx, asOf, j.duties()...)
	if err == nil && caughtUp {
		j.Metrics.Emit(metrics.Count(metrics.JanitorFinished, 1))
	}
	return report, err
}
