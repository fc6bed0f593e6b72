package throughput

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// requestsPerReader is more pages than the system's socket buffers take, so that serve has to hold one.
const requestsPerReader = 4

// SlowReaders is what happened when many connections asked for 2 MiB pages, and read only a header.
type SlowReaders struct {
	Begun, Refused int // By each connection's first reply.
	SlowestRefusal time.Duration
	PeakMB         float64
}

// MeasureSlowReaders opens a connection every few milliseconds, and keeps them all open.
func MeasureSlowReaders(t *testing.T, binary string, connections int) (result SlowReaders) {
	s, source := startServe(t, binary), workload.NewSource(6)
	defer s.Stop()
	source.PayloadBytes = 10 << 10
	s.load(t, batches(source, 2*wire.MaxEntries))
	var mu sync.Mutex
	var readers errgroup.Group
	for range connections {
		request := device.Request(t.Context(), http.MethodGet, s.url+"/v1/export/events", nil)
		conn, err := net.Dial("tcp", request.Host)
		process.Check(t, err)
		defer conn.Close()
		began := time.Now()
		for range requestsPerReader {
			process.Check(t, request.Write(conn))
		}
		readers.Go(func() error {
			reply, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // That would read it.
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			if reply.StatusCode == http.StatusOK {
				result.Begun++
			} else {
				result.Refused, result.SlowestRefusal = result.Refused+1, max(result.SlowestRefusal, time.Since(began))
			}
			return nil
		})
		time.Sleep(5 * time.Millisecond)
	}
	process.Check(t, readers.Wait())
	time.Sleep(2 * requestsPerReader * time.Second) // Until every request has had its turn.
	process.Check(t, s.do(device.Request(t.Context(), http.MethodGet, s.url+"/v1/usage", nil), io.Discard))
	result.PeakMB = s.PeakMB(t)
	return result
}
