package cost

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/runs/derive"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

// unmetered is the product on the deployment's table, with calls that pass no meter.
func (d *deployment) unmetered() service.Config {
	cfg := service.Config{Table: d.fake.Table(), Archive: memstore.NewArchive(), Now: d.cloud.Now, Verifier: device.Verifier()}
	cfg.Waker = deriveAtOnce{service.Deriver(cfg)}
	return cfg
}

type deriveAtOnce struct{ *derive.Deriver }

func (d deriveAtOnce) Wake(ctx context.Context, runs []store.Run) error {
	return errors.Join(d.Derive(ctx, runs)...)
}

// declare changes the catalog, and then does the janitor's work, unbilled.
// A stack scans its table once at first, and once for each change.
func (d *deployment) declare(t *testing.T, declarations ...workload.Declaration) {
	for _, declaration := range declarations {
		process.Check(t, device.Call(service.Uploads(d.unmetered()), device.Declare(t.Context(), "", declaration.Path, declaration.Body)))
	}
	d.settle(t, d.fake.Table())
}

// MeasureMeterRead stores a month of so many events, and bills reading one of workload.FiveMeters by day.
func MeasureMeterRead(t *testing.T, events int) (used meter.Usage) {
	inBubble(t, func(t *testing.T) {
		d := deployOnFake(t, design.Counterfoil)
		d.declare(t, workload.FiveMeters...)
		uploads := service.Uploads(d.unmetered())
		for _, body := range workload.AMonth(events).Bodies() {
			d.now = d.now.Add(time.Second)
			process.Check(t, device.Deliver(t.Context(), uploads, body))
		}
		d.settle(t, d.fake.Table())
		used = d.readList(t, workload.MonthByDay, workload.MonthByDayRows)
	})
	return used
}
