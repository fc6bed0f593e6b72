// Package cpu measures the upload handler's processor time against its floor.
package cpu

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"syscall"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/stats"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Result is the median processor time for one batch, garbage collection included.
type Result struct{ Floor, Handler time.Duration }

// Measure takes the floor and the handler in turns, over 200-event batches of 50-event runs.
func Measure(rounds int) (Result, error) {
	bodies := workload.Workload{Events: workload.NewSource(1).Runs(800, 50), PerRequest: wire.MaxEntries}.Bodies()
	handle := handler()
	var floors, handlers []time.Duration
	for range rounds {
		least, errFloor := perBody(bodies, floor)
		ours, errOurs := perBody(bodies, handle)
		if err := errors.Join(errFloor, errOurs); err != nil {
			return Result{}, err
		}
		floors, handlers = append(floors, least), append(handlers, ours)
	}
	return Result{stats.Median(floors), stats.Median(handlers)}, nil
}

// floor validates the JSON once and compresses it once, with the service's own compressor.
func floor(body []byte) error {
	if !json.Valid(body) || len(codec.Compress(body)) == 0 {
		return errors.New("a batch is not JSON")
	}
	return nil
}

// handler is all of batchappend between the runtime and the SDK: the token, the
// decoding, the slots, the acknowledgment, the log line and the metrics.
func handler() func(body []byte) error {
	uploads := service.Uploads(service.Config{
		Table: emptyTable{}, Waker: noQueue{}, Verifier: device.Verifier(),
		Log: slog.New(slog.NewJSONHandler(io.Discard, nil)), Metrics: metrics.New(io.Discard, "bench"), //nolint:sloglint // Formatting the line is part of the work.
	})
	return func(body []byte) error { return device.Deliver(context.Background(), uploads, body) }
}

func perBody(bodies [][]byte, do func([]byte) error) (time.Duration, error) {
	began := processorTime()
	for _, body := range bodies {
		if err := do(body); err != nil {
			return 0, err
		}
	}
	return (processorTime() - began) / time.Duration(len(bodies)), nil
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// emptyTable takes the SDK's place: it finds every run new, and takes every put.
type emptyTable struct{ store.Table }

func (emptyTable) Query(context.Context, store.Range) (store.Page, error)  { return store.Page{}, nil }
func (emptyTable) Get(context.Context, ...store.Key) ([]store.Item, error) { return nil, nil }
func (emptyTable) Put(context.Context, store.Put) error                    { return nil }
func (emptyTable) History(context.Context, []string) (store.History, error) {
	return store.History{}, nil
}

type noQueue struct{}

func (noQueue) Wake(context.Context, []store.Run) error { return nil }
