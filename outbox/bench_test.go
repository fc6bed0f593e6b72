package outbox_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

var (
	drainRows = flag.Int("drain-rows", 1_000_000, "how many rows BenchmarkDrain uploads")
	gzipInput = flag.String("gzip-input", "", "a .jsonl.gz file for BenchmarkGzip")
	gzipKind  = flag.String("gzip-kind", "event", "the kind of its rows")
)

func benchBox(b *testing.B, rows int) *outbox.Outbox {
	box := must(outbox.Open(filepath.Join(b.TempDir(), "outbox.db"), ofAcme))
	b.Cleanup(func() { box.Close() })
	must(box.AddAll(b.Context(), outbox.Event, func(yield func(json.RawMessage, error) bool) {
		for i := 0; i < rows && yield(fmt.Appendf(nil,
			`{"id":%q,"runId":"run-%07d","seq":%d,"type":"NodeFinished","occurredAt":"2026-03-01T09:00:00Z","payload":{"nodeId":"pay"}}`,
			eventID(i), i/10, i%10+1), nil); i++ {
		}
	}))
	return box
}

// BenchmarkKept measures what a device does all day, with few and with many
// rows kept. The last 200 are pending, and the rest sent.
func BenchmarkKept(b *testing.B) {
	for _, rows := range []int{10_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			box := benchBox(b, rows)
			ok(box.Exec(`UPDATE queued_events SET state = 'sent', sent_at = ? WHERE key <= ?`, time.Now().UnixMilli(), rows-200))
			for _, op := range []struct {
				name string
				do   func() int
				want int
			}{
				{"counts", func() int { return must(box.Counts(b.Context())).Sent }, rows - 200},
				{"pick", func() int { return must(box.PickBatch()) }, 200},
				{"prune", func() int { return must(box.Prune(b.Context(), time.Now())) }, 0},
			} {
				b.Run(op.name, func(b *testing.B) {
					for b.Loop() {
						if got := op.do(); got != op.want {
							b.Fatalf("got %d, want %d", got, op.want)
						}
					}
				})
			}
		})
	}
}

// sink acknowledges everything and keeps nothing, so that only the device is measured.
type sink struct{ plainBytes, gzipBytes int }

func (s *sink) RoundTrip(req *http.Request) (*http.Response, error) {
	plain := must(io.ReadAll(must(gzip.NewReader(req.Body))))
	s.plainBytes, s.gzipBytes = s.plainBytes+len(plain), s.gzipBytes+int(req.ContentLength)
	ack := wire.Ack{
		Received: request{text: string(plain)}.ids(), Accepted: []string{}, Duplicates: []string{}, Rejected: []wire.Rejection{}, Retry: []string{},
		Gaps: []wire.Gap{}, History: wire.History{Mark: "m", History: wire.HistoryHeld, Time: time.Now().UnixMilli()},
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(must(json.Marshal(ack))))}, nil
}

func drain(b *testing.B, box *outbox.Outbox, rows int) *sink {
	s := &sink{}
	up := must(outbox.NewUploader(box, outbox.UploaderOptions{URL: "https://service.test", Token: outbox.StaticToken("t"), Transport: s}))
	if report := must(up.Sync(b.Context())); report.Sent != rows {
		b.Fatalf("%+v, want %d sent", report, rows)
	}
	return s
}

// BenchmarkDrain reports the whole process's peak, SQLite's own memory
// included, so run it by itself.
func BenchmarkDrain(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		box := benchBox(b, *drainRows)
		b.StartTimer()
		drain(b, box, *drainRows)
	}
	b.ReportMetric(float64(b.N**drainRows)/b.Elapsed().Seconds(), "rows/s")
	if runtime.GOOS == "linux" {
		var kB float64
		_, peak, _ := bytes.Cut(must(os.ReadFile("/proc/self/status")), []byte("VmHWM:"))
		must(fmt.Sscan(string(peak), &kB))
		b.ReportMetric(kB*1024/1e6, "peak-MB")
	}
}

func BenchmarkGzip(b *testing.B) {
	if *gzipInput == "" {
		b.Skip("give -gzip-input")
	}
	for b.Loop() {
		box := benchBox(b, 0)
		input := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(*gzipInput)))))
		rows := func(yield func(json.RawMessage, error) bool) {
			for line := range bytes.Lines(must(io.ReadAll(input))) {
				if !yield(line, nil) {
					return
				}
			}
		}
		s := drain(b, box, must(box.AddAll(b.Context(), outbox.Kind(*gzipKind), rows)))
		b.ReportMetric(float64(s.plainBytes), "plain-bytes")
		b.ReportMetric(float64(s.gzipBytes), "gzip-bytes")
	}
}
