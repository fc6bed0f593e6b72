// Package metrics names what the service counts. The same calls count for both
// back ends, into a Sink: CloudWatch's log lines here, or Prometheus in package prom.
package metrics

import (
	"slices"
	"time"
)

// Name is a metric in the Counterfoil namespace.
type Name string

// The metrics. The template's alarms use these names.
const (
	Accepted         Name = "Accepted"
	Duplicates       Name = "Duplicates"
	Rejected         Name = "Rejected"
	Retry            Name = "Retry"
	Unauthorized     Name = "Unauthorized"
	Unavailable      Name = "Unavailable"
	DeriveLagSeconds Name = "DeriveLagSeconds"
	DeriveFailures   Name = "DeriveFailures"
	WakeUpFailures   Name = "WakeUpFailures"
	JanitorFinished  Name = "JanitorFinished"
	JanitorProblems  Name = "JanitorProblems"
	// OldestNoticeSeconds is the age of the oldest webhook that has not been delivered.
	OldestNoticeSeconds Name = "OldestNoticeSeconds"
)

// Sample is one value of a metric.
type Sample struct {
	Name  Name
	Value float64
}

// Count is a Sample of a whole number.
func Count(name Name, n int) Sample { return Sample{name, float64(n)} }

// Sink keeps or sends metrics. It is called from many goroutines.
type Sink interface {
	// Record takes samples. A code, unless it is empty, says which part of a total they are.
	Record(code string, samples []Sample)
	// Request takes the time of a request. The route is the service's own name for it.
	Request(route string, status int, took time.Duration)
}

// Emitter counts into a Sink. A nil Emitter counts nothing.
type Emitter struct{ sink Sink }

// To returns an Emitter for a Sink.
func To(sink Sink) *Emitter { return &Emitter{sink} }

// Emit records samples together.
func (e *Emitter) Emit(samples ...Sample) {
	if e != nil {
		e.sink.Record("", samples)
	}
}

// EmitCounts is Emit without the samples that are zero. They add nothing to a
// sum, and CloudWatch bills a metric for each hour in which it has any sample.
func (e *Emitter) EmitCounts(samples ...Sample) {
	if samples = slices.DeleteFunc(samples, func(s Sample) bool { return s.Value == 0 }); len(samples) > 0 {
		e.Emit(samples...)
	}
}

// EmitByCode records the part of a total that has one code. Codes are the service's own words.
func (e *Emitter) EmitByCode(code string, sample Sample) {
	if e != nil {
		e.sink.Record(code, []Sample{sample})
	}
}

// Request records how long a request took.
func (e *Emitter) Request(route string, status int, took time.Duration) {
	if e != nil {
		e.sink.Request(route, status, took)
	}
}
