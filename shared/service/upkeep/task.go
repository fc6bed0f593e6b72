package upkeep

import (
	"context"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/erasure"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/rebuild"
)

// Task is the input of the janitor function, and its reply. A task that is not
// done goes on when its reply is given as the next input.
type Task struct {
	Task    string         `json:"task,omitempty"` // "rebuild", "check", "repeat-erasures", or empty for the scheduled passes.
	Started bool           `json:"started"`
	Done    bool           `json:"done"`
	OK      bool           `json:"ok"` // No problem and no difference so far.
	Report  janitor.Report `json:"report"`
	Check   *rebuild.Check `json:"check,omitempty"`

	Erasures *erasure.Repeat `json:"erasures,omitempty"`
}

// Run works on a task until it is done, or half the time before ctx's deadline has gone.
func (j *Janitor) Run(ctx context.Context, task Task) (Task, error) {
	timeLeft := func() bool { return true }
	if deadline, ok := ctx.Deadline(); ok {
		reserve := time.Until(deadline) / 2
		timeLeft = func() bool { return time.Until(deadline) > reserve }
	}
	for !task.Done && timeLeft() {
		if err := j.step(ctx, &task); err != nil {
			return task, err
		}
		task.Started = true
	}
	task.OK = len(task.Report.Problems) == 0 && (task.Check == nil || len(task.Check.Differences) == 0)
	return task, nil
}

func (j *Janitor) step(ctx context.Context, task *Task) error {
	var report janitor.Report
	var err error
	switch task.Task {
	case "":
		report, err = j.Pass(ctx, time.Time{})
	case "rebuild":
		if !task.Started {
			return j.StartRebuild(ctx)
		}
		report, err = j.ContinueRebuild(ctx)
	case "check":
		if task.Check == nil {
			task.Check = &rebuild.Check{}
		}
		err = j.Check(ctx, task.Check)
		report.More = !task.Check.Done
	case "repeat-erasures":
		if task.Erasures == nil {
			task.Erasures = &erasure.Repeat{}
		}
		report, err = j.RepeatDecisions(ctx, task.Erasures)
	default:
		return fmt.Errorf("task %q is not rebuild, check or repeat-erasures", task.Task)
	}
	task.Report.Add(report)
	task.Done = err == nil && !report.More
	return err
}
