package janitor

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASlowDutyUsesOnlyItsShareAndEachDutyLogsOneLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var logs bytes.Buffer
		j := newPass(LocalLag).Janitor
		j.Log = slog.New(slog.NewTextHandler(&logs, nil))
		var given []time.Duration
		hang := func(archived int) func(context.Context, *Pass) error {
			return func(ctx context.Context, p *Pass) error {
				began := time.Now()
				<-ctx.Done()
				given, p.Report.Archived = append(given, time.Since(began)), archived
				return ctx.Err()
			}
		}
		report, caughtUp, err := j.RunDuties(t.Context(), time.Time{},
			Duty{Name: "stuck", Share: 1, Run: hang(0)},
			Duty{Name: "idle", Share: 1, Run: func(context.Context, *Pass) error { return nil }},
			Duty{Name: "busy", Share: 1, Run: hang(3)},
			Duty{Name: "last", Share: 1, Run: func(ctx context.Context, p *Pass) error { p.Report.Dropped = 1; return ctx.Err() }},
		)
		if len(given) != 2 || given[0] != time.Minute || given[1] != 90*time.Second {
			t.Errorf("the slow duties had %v; want a quarter of the time, and then half of the rest", given)
		}
		if report.Archived != 3 || report.Dropped != 1 || !report.More || caughtUp {
			t.Errorf("the report is %+v, and caughtUp %t", report, caughtUp)
		}
		if err == nil || err.Error() != "stuck: context deadline exceeded" {
			t.Errorf("only the duty that got nowhere should fail, and the error is %v", err)
		}
		for name, lines := range map[string]int{"stuck": 1, "idle": 0, "busy": 1, "last": 1} {
			if got := strings.Count(logs.String(), "duty="+name); got != lines {
				t.Errorf("duty %s logged %d lines, want %d", name, got, lines)
			}
		}
	})
}

func TestALongRebuildDoesNotCountAsFallingBehind(t *testing.T) {
	more := func(_ context.Context, p *Pass) error { p.Report.More = true; return nil }
	report, caughtUp, err := newPass(LocalLag).RunDuties(t.Context(), time.Time{}, Duty{Name: "long", Share: 1, LongRunning: true, Run: more})
	if !report.More || !caughtUp || err != nil {
		t.Errorf("More %t, caughtUp %t, %v", report.More, caughtUp, err)
	}
}
