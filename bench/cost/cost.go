// Package cost runs a workload through a design under the meter.
package cost

import (
	"bytes"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/klauspost/compress/gzip"

	"github.com/counterfoil/counterfoil/bench/design"
	"github.com/counterfoil/counterfoil/bench/fakeaws"
	"github.com/counterfoil/counterfoil/bench/meter"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/aws/bucket"
	"github.com/counterfoil/counterfoil/shared/aws/dynamo"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

const (
	requestEvery = time.Second
	queueDelay   = 5 * time.Second // The template's.
	deriveBatch  = 10              // The most that a FIFO queue gives.
)

// Bill is what one workload came to.
type Bill struct {
	Events         int
	Ingest, Derive meter.Usage
	// The janitor's two kinds of work, without what it uses when there is none.
	Reconcile, Retain meter.Usage
	Idle              meter.Usage  // One janitor invocation that finds nothing to do.
	Hot, Archived     meter.Stored // Before and after retention.
}

// Total is all that it takes to store events once and count them.
func (b Bill) Total() meter.Usage { return b.Ingest.Plus(b.Derive).Plus(b.Reconcile) }

// Scale turns an amount of this bill into that for a million events.
func (b Bill) Scale() float64 { return 1e6 / float64(b.Events) }

// Dollars is the Total for a million events.
func (b Bill) Dollars() float64 { return b.Total().Dollars() * b.Scale() }

// Measure deploys a design on an empty fake and bills a workload. It fails unless usage then counts each event once.
func Measure(t *testing.T, d design.Design, w workload.Workload) (bill Bill) {
	inBubble(t, func(t *testing.T) { bill = deployOnFake(t, d).bill(t, w) })
	return bill
}

// inBubble runs a measurement on synctest's clock, by which the meter counts round trips.
func inBubble(t *testing.T, measure func(*testing.T)) {
	// The compressor makes its channels on first use, and one made in a bubble works nowhere else.
	_, err := codec.Inflate(codec.Compress([]byte("{}")))
	process.Check(t, err)
	synctest.Test(t, measure)
}

// deployment is a design, its meter, and the clock that its events arrive by.
type deployment struct {
	design.Functions
	cloud design.Cloud
	meter *meter.Meter
	fake  *fakeaws.Cloud
	now   time.Time
}

func deployOnFake(t *testing.T, d design.Design) *deployment {
	fake := fakeaws.New()
	dep := deploy(d, &meter.Meter{Peek: fake.Peek}, fake, fake.Config(), "table")
	dep.declare(t)
	_, err := dep.cloud.Table.History(t.Context(), nil) // A function asks at its cold start.
	process.Check(t, err)
	dep.take(t)
	return dep
}

// settle does the janitor's work on a table that passes no meter.
func (d *deployment) settle(t *testing.T, unmetered store.Table) {
	_, err := service.Janitor(service.Config{Table: unmetered, Archive: memstore.NewArchive(), Now: d.cloud.Now}).Run(t.Context(), upkeep.Task{})
	process.Check(t, err)
}

// deploy takes the queue and the bucket from fake, and the table from wherever tables leads.
func deploy(d design.Design, m *meter.Meter, fake *fakeaws.Cloud, tables aws.Config, table string) *deployment {
	metered := func(cfg aws.Config) aws.Config {
		cfg.APIOptions = append(slices.Clone(cfg.APIOptions), m.Install)
		return cfg
	}
	objects := s3.NewFromConfig(metered(fake.Config()))
	dep := &deployment{meter: m, fake: fake, now: workload.Began.AddDate(0, 0, 8)}
	dep.cloud = design.Cloud{
		Table:   dynamo.New(dynamodb.NewFromConfig(metered(tables)), table),
		Archive: bucket.New(func() *s3.Client { return objects }, "archive"),
		Queue:   sqs.NewFromConfig(metered(fake.Config())),
		Now:     func() time.Time { return dep.now },
	}
	dep.Functions, fake.Now, fake.Delay = d(dep.cloud), dep.cloud.Now, queueDelay
	return dep
}

func (d *deployment) bill(t *testing.T, w workload.Workload) Bill {
	bill := Bill{Events: len(w.Events)}
	if d.Janitor != nil {
		bill.Idle = d.idlePass(t)
	}
	began, bodies := d.now, w.Bodies()
	bill.Ingest, bill.Derive = d.upload(t, bodies)
	if w.Replay {
		d.now = d.now.Add(time.Minute)
		bill.Ingest, bill.Derive = d.upload(t, bodies)
	}
	d.checkUsage(t, bill.Events) // Before the janitor can make up for derive.
	if w.Replay {
		return bill // It added nothing to store, or for the janitor to look at.
	}
	bill.Hot = d.meter.Stored()
	if d.Janitor != nil {
		d.billJanitor(t, &bill, began, d.now)
	}
	return bill
}

// upload derives each request's messages as soon as they are due. A
// backlog would fill derive's batches, and cost less.
func (d *deployment) upload(t *testing.T, bodies [][]byte) (ingest, derive meter.Usage) {
	zip := gzip.NewWriter(nil)
	for _, body := range bodies {
		d.now = d.now.Add(requestEvery)
		d.meter.Request(sentBytes(t, zip, body), len(body), func() { process.Check(t, d.Upload(t.Context(), body)) })
		ingest = ingest.Plus(d.take(t))
		d.deriveDue(t, d.now.Add(requestEvery))
		derive = derive.Plus(d.take(t))
	}
	d.deriveDue(t, d.now.Add(queueDelay))
	return ingest, derive.Plus(d.take(t))
}

// deriveDue hands derive the messages that are due by some time.
func (d *deployment) deriveDue(t *testing.T, by time.Time) {
	for due := d.fake.Receive(by); len(due) > 0; due = d.fake.Receive(by) {
		d.derive(t, due)
	}
}

func (d *deployment) derive(t *testing.T, due []fakeaws.Message) {
	for messages := range slices.Chunk(due, deriveBatch) {
		var batch []events.SQSMessage
		size := 0
		for _, m := range messages {
			batch = append(batch, events.SQSMessage{Body: m.Body, Attributes: map[string]string{"MessageGroupId": m.Group}})
			size += len(m.Body)
		}
		d.meter.Batch(size, func() { process.Check(t, d.Derive(t.Context(), batch)) })
	}
}

// sentBytes is a body's size in gzip, as the outbox sends it, where that can change the bill.
func sentBytes(t *testing.T, zip *gzip.Writer, body []byte) int {
	if len(body) < 256<<10 {
		return len(body)
	}
	var sent bytes.Buffer
	zip.Reset(&sent)
	_, err := zip.Write(body)
	process.Check(t, err)
	process.Check(t, zip.Close())
	return sent.Len()
}

func (d *deployment) take(t *testing.T) meter.Usage {
	used, err := d.meter.Take()
	process.Check(t, err)
	return used
}

func (d *deployment) checkUsage(t *testing.T, want int) {
	counted, err := d.Counted(t.Context())
	process.Check(t, err)
	d.take(t)
	if counted[usage.Occurred] != int64(want) || counted[usage.Received] != int64(want) {
		t.Fatalf("usage counts %v events of %d", counted, want)
	}
}
