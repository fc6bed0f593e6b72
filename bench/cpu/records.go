package cpu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/stats"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func inMemory() http.Handler {
	return service.Uploads(service.Config{Table: memstore.NewTable(), Archive: memstore.NewArchive(), Verifier: device.Verifier()})
}

func post(api http.Handler, target string) func([]byte) error {
	return func(body []byte) error {
		return device.Call(api, device.Request(context.Background(), http.MethodPost, target, bytes.NewReader(body)))
	}
}

// Schema returns the median time to take 200 records of 20 fields into a table in memory, without a schema and with one.
func Schema(rounds int) (without, with time.Duration, err error) {
	bodies := workload.Lists("records", workload.NewShop(time.Minute, 0).Forms(20*wire.MaxEntries), wire.MaxEntries)
	kind := workload.FormKind("form")
	times := map[string][]time.Duration{}
	for range rounds {
		for _, body := range []string{"{}", kind.Body} {
			api := inMemory()
			declared := device.Call(api, device.Declare(context.Background(), "", kind.Path, body))
			took, err := perBody(bodies, post(api, wire.RecordsPath+"?kind=form"))
			if err := errors.Join(declared, err); err != nil {
				return 0, 0, err
			}
			times[body] = append(times[body], took)
		}
	}
	return stats.Median(times["{}"]), stats.Median(times[kind.Body]), nil
}

// Takings returns the time to read every page of ten days' takings of so many branches.
func Takings(branches int) (time.Duration, error) {
	api, sales := inMemory(), workload.Lists("sales", workload.NewShop(24*time.Hour, 1).Sales(10), wire.MaxEntries)[0]
	for branch := range branches {
		if err := post(api, fmt.Sprintf("%s?branch=%04d", wire.SalesPath, branch))(sales); err != nil {
			return 0, err
		}
	}
	return perBody(make([][]byte, 3), func([]byte) error {
		rows, err := device.CountRows(api, "/v1/takings?limit=1000")
		if err == nil && rows != 10*branches {
			err = fmt.Errorf("the takings have %d rows", rows)
		}
		return err
	})
}
