// Package prom keeps the service's metrics for Prometheus. Only serve imports it,
// which keeps the client out of the Lambda functions. No label holds a user's text.
package prom

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
)

// Registry is a metrics.Sink.
type Registry struct {
	all      *prometheus.Registry
	record   map[metrics.Name]func(float64)
	byCode   *prometheus.CounterVec
	requests *prometheus.HistogramVec
}

// New returns a Registry that also reports on a table's disk.
func New(table *embedded.Table) *Registry {
	all := prometheus.NewRegistry()
	all.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prometheus.WrapRegistererWithPrefix("counterfoil_", all))
	counter := func(name, help string) func(float64) {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help}).Add
	}
	entries := add.NewCounterVec(prometheus.CounterOpts{Name: "entries_total", Help: "Uploaded entries, by their place in acknowledgments."}, []string{"outcome"})
	watchDisk(add, table)
	return &Registry{
		all: all,
		record: map[metrics.Name]func(float64){
			metrics.Accepted:        entries.WithLabelValues("accepted").Add,
			metrics.Duplicates:      entries.WithLabelValues("duplicate").Add,
			metrics.Rejected:        entries.WithLabelValues("rejected").Add,
			metrics.Retry:           entries.WithLabelValues("retry").Add,
			metrics.Unauthorized:    counter("unauthorized_total", "Requests answered 401."),
			metrics.Unavailable:     counter("unavailable_total", "Requests answered 503."),
			metrics.DeriveFailures:  counter("derive_failures_total", "Tries to derive a run that failed."),
			metrics.WakeUpFailures:  counter("wake_up_failures_total", "Uploads whose runs found the queue full, and wait for the janitor."),
			metrics.JanitorFinished: counter("janitor_finished_total", "Passes of the janitor that left nothing to do."),
			metrics.JanitorProblems: counter("janitor_problems_total", "Things that a pass could not deal with."),
			metrics.DeriveLagSeconds: add.NewHistogram(prometheus.HistogramOpts{
				Name: "derive_lag_seconds", Help: "From arrival to summary, for the oldest upload in each batch.", Buckets: []float64{0.1, 1, 10, 60, 600},
			}).Observe,
			metrics.OldestNoticeSeconds: add.NewGauge(prometheus.GaugeOpts{Name: "oldest_notice_seconds", Help: "The age of the oldest undelivered webhook."}).Set,
		},
		byCode: add.NewCounterVec(prometheus.CounterOpts{Name: "rejected_entries_total", Help: "Rejected entries, by code."}, []string{"code"}),
		requests: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "request_duration_seconds", Help: "The time to answer a request, by route and status.", Buckets: []float64{0.005, 0.025, 0.1, 0.25, 1, 5, 30},
		}, []string{"route", "status"}),
	}
}

func watchDisk(add promauto.Factory, table *embedded.Table) {
	gauge := func(name, help string, of func(embedded.Disk) uint64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 {
			disk, err := table.Disk()
			if err != nil {
				return math.NaN()
			}
			return float64(of(disk))
		})
	}
	gauge("disk_free_bytes", "The room left on the data folder's disk.", func(d embedded.Disk) uint64 { return d.FreeBytes })
	gauge("disk_size_bytes", "The size of the data folder's disk.", func(d embedded.Disk) uint64 { return d.SizeBytes })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "can_store", Help: "0 while the disk is full or the last commit has failed, and otherwise 1."}, func() float64 {
		if table.CanStore() {
			return 1
		}
		return 0
	})
}

// Record implements metrics.Sink.
func (r *Registry) Record(code string, samples []metrics.Sample) {
	for _, sample := range samples {
		if code != "" {
			r.byCode.WithLabelValues(code).Add(sample.Value)
		} else if record, known := r.record[sample.Name]; known {
			record(sample.Value)
		}
	}
}

// Request implements metrics.Sink.
func (r *Registry) Request(route string, status int, took time.Duration) {
	r.requests.WithLabelValues(cmp.Or(route, "none"), strconv.Itoa(status)).Observe(took.Seconds())
}

// Handler serves /metrics, and nothing else.
func (r *Registry) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.all, promhttp.HandlerOpts{}))
	return mux
}
