// Package design holds the ways of ingesting on AWS that are priced side by
// side. All of them use the same adapters and keep the same summaries and
// usage, so their bills differ only by how they deduplicate and batch.
package design

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/aws/fifo"
	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
)

const queueURL = "wake-ups.fifo"

// HotPeriod is the template's default.
const HotPeriod = 30 * 24 * time.Hour

// Cloud is what a design is deployed on.
type Cloud struct {
	Table   store.Table
	Archive store.Archive
	Queue   *sqs.Client
	Now     func() time.Time
}

// Functions are a deployed design.
type Functions struct {
	Upload func(ctx context.Context, body []byte) error // Nil means that every event is stored.
	Derive func(ctx context.Context, batch []events.SQSMessage) error
	// Counted returns how many events its usage has, by each basis.
	Counted func(ctx context.Context) (map[usage.Basis]int64, error)
	Janitor *upkeep.Janitor // Nil if the design has none.
	API     http.Handler    // Every route. Only the product has it.
}

// Design deploys one.
type Design func(Cloud) Functions

// Counterfoil is the product, as its Lambda functions assemble it, with Archive=enabled.
func Counterfoil(cloud Cloud) Functions { return assemble(config(cloud)) }

// With is the product with other settings.
func With(change func(*service.Config)) Design {
	return func(cloud Cloud) Functions {
		cfg := config(cloud)
		change(&cfg)
		return assemble(cfg)
	}
}

func config(cloud Cloud) service.Config {
	return service.Config{
		Table: cloud.Table, Archive: cloud.Archive, Waker: fifo.NewWaker(cloud.Queue, queueURL, cloud.Now), Now: cloud.Now,
		Verifier: device.Verifier(), Retention: retention.Periods{Hot: HotPeriod}, CatalogLife: catalog.CloudLife, BlocksLife: access.CloudLife,
	}
}

func assemble(cfg service.Config) Functions {
	uploads := service.Uploads(cfg)
	consumer := fifo.Consumer{Deriver: service.Deriver(cfg), Log: slog.Default()}
	return Functions{
		Upload: func(ctx context.Context, body []byte) error { return device.Deliver(ctx, uploads, body) },
		Derive: func(ctx context.Context, batch []events.SQSMessage) error {
			reply, err := consumer.Handle(ctx, events.SQSEvent{Records: batch})
			if n := len(reply.BatchItemFailures); n > 0 {
				return fmt.Errorf("derive failed %d messages", n)
			}
			return err
		},
		Counted: func(ctx context.Context) (map[usage.Basis]int64, error) {
			tallies, err := views.ReadUsage(ctx, service.Janitor(cfg).Deps, 0, time.Time{}, time.UnixMilli(event.MaxMillis), device.Account)
			counted := map[usage.Basis]int64{}
			for _, tally := range tallies {
				for cell, totals := range tally {
					counted[cell.Basis()] += totals.Events
				}
			}
			return counted, err
		},
		Janitor: service.Janitor(cfg), API: uploads,
	}
}
