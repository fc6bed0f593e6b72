package design

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/usage"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	sendBatchEntries = 10
	// compressAbove leaves room for the keys in one write unit. Below it, compressing saves no unit.
	compressAbove = 900
)

// A is the textbook design: a conditional put, a message and a transaction for each event.
func A(cloud Cloud) Functions { return itemized{Cloud: cloud, eventsPerMessage: 1}.functions() }

// B has a conditional put for each event, with large ones compressed, but one
// message and one transaction for each run in a batch.
func B(cloud Cloud) Functions {
	return itemized{Cloud: cloud, eventsPerMessage: wire.MaxEntries, compress: true}.functions()
}

// itemized keeps an item for each event. It is given every saving that its shape
// allows: events are in no index, messages go ten to a request, and they carry
// what derive needs, so that no event is read back. It has no janitor, and does
// not notice one id under two seqs.
type itemized struct {
	Cloud
	eventsPerMessage int
	compress         bool
}

func (d itemized) functions() Functions {
	return Functions{Upload: d.upload, Derive: d.derive, Counted: d.counted}
}

// each has Counterfoil's bound on calls in flight.
func each(n int, do func(i int) error) error {
	return errors.Join(deps.Deps{}.WithDefaults().Each(n, do)...)
}

// news is a message.
type news struct {
	Run      store.Run
	Received int64
	Events   []brief
}

// brief is the part of an event that a summary is made of.
type brief struct {
	Seq     int             `json:"s"`
	Type    string          `json:"t"`
	Millis  int64           `json:"m"`
	Outcome wire.Status     `json:"o,omitempty"`
	Fields  json.RawMessage `json:"f"`
}

func (d itemized) upload(ctx context.Context, body []byte) error {
	entries, _, err := decode.Upload(body, decode.Events)
	if err != nil {
		return err
	}
	if err := each(len(entries), func(i int) error { return d.put(ctx, entries[i]) }); err != nil {
		return err
	}
	// Duplicates are sent too: the first try may have died between its put and its message.
	var messages []*news
	filling := map[string]*news{}
	for _, e := range entries {
		m := filling[e.RunID]
		if m == nil || len(m.Events) == d.eventsPerMessage {
			m = &news{Run: store.Run{Account: device.Account, ID: e.RunID}, Received: d.Now().UnixMilli()}
			filling[e.RunID], messages = m, append(messages, m)
		}
		m.Events = append(m.Events, briefOf(e.Event))
	}
	batches := slices.Collect(slices.Chunk(messages, sendBatchEntries))
	return each(len(batches), func(i int) error { return d.send(ctx, batches[i]) })
}

// put takes a hash of the event as its revision. The failed condition returns
// the held one, so a duplicate is told from a conflict without a read.
func (d itemized) put(ctx context.Context, e decode.Event) error {
	if e.Rejection != nil {
		return e.Rejection
	}
	body := fmt.Appendf(slices.Clone(e.Event.ID[:]), "%d %q %s", e.Event.Millis, e.Event.Type, e.Event.Payload)
	sum := sha256.Sum256(body)
	if d.compress && len(body) > compressAbove {
		body = codec.Compress(body)
	}
	return d.Table.Put(ctx, store.Put{If: store.Absent, Item: store.Item{
		Key: store.Key{Partition: store.Join("log", device.Account, e.RunID), Sort: fmt.Sprintf("%06d", e.Event.Seq)},
		Rev: store.Rev(base64.RawStdEncoding.EncodeToString(sum[:12])), Body: body,
	}})
}

func briefOf(e event.Event) brief {
	fields := map[string]string{}
	for _, name := range []string{"workflowId", "nodeId", "error"} { // The default rules read no target.
		if text := summary.Field(e.Payload, name); text != "" {
			fields[name] = text
		}
	}
	object, _ := json.Marshal(fields) // Strings always marshal.
	return brief{e.Seq, e.Type, e.Millis, e.Outcome, object}
}

func (d itemized) send(ctx context.Context, messages []*news) error {
	in := &sqs.SendMessageBatchInput{QueueUrl: new(queueURL)}
	for i, m := range messages {
		body, err := json.Marshal(m)
		if err != nil {
			return err
		}
		in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{
			Id: new(strconv.Itoa(i)), MessageBody: new(string(body)), MessageGroupId: &m.Run.ID, MessageDeduplicationId: new(rand.Text()),
		})
	}
	out, err := d.Queue.SendMessageBatch(ctx, in)
	if err == nil && len(out.Failed) > 0 {
		return fmt.Errorf("the queue refused %d messages", len(out.Failed))
	}
	return err
}

// derive takes the runs of a batch side by side, and each run's messages in turn.
func (d itemized) derive(ctx context.Context, batch []events.SQSMessage) error {
	var runs []store.Run
	byRun := map[store.Run][]news{}
	for _, message := range batch {
		var m news
		if err := json.Unmarshal([]byte(message.Body), &m); err != nil {
			return err
		}
		if byRun[m.Run] == nil {
			runs = append(runs, m.Run)
		}
		byRun[m.Run] = append(byRun[m.Run], m)
	}
	return each(len(runs), func(i int) error {
		for _, m := range byRun[runs[i]] {
			if err := d.apply(ctx, m); err != nil {
				return err
			}
		}
		return nil
	})
}

// apply counts each seq once, in whatever order and however often it comes.
func (d itemized) apply(ctx context.Context, m news) error {
	var rules summary.Rules // The defaults.
	run, err := views.ReadOne(ctx, d.Table, 0, m.Run)
	if err != nil {
		return err
	}
	delta := usage.Tally{}
	for _, e := range m.Events {
		if !run.State.Held.Has(e.Seq) {
			held := event.Event{Seq: e.Seq, Type: e.Type, Millis: e.Millis, Outcome: e.Outcome, Payload: []byte(e.Fields)}
			run.State.Apply(held, usage.At(usage.Received, m.Received), rules, delta)
		}
	}
	if len(delta) == 0 {
		return nil
	}
	run.Flags = run.State.Flags(rules)
	counts := store.Counts{}
	for cell, totals := range delta {
		counts[string(cell)+"r"], counts[string(cell)+"e"], counts[string(cell)+"s"] = totals.Runs, totals.Events, totals.Steps
	}
	shard := fmt.Sprint(crc32.ChecksumIEEE([]byte(m.Run.ID)) % counterShards)
	tx := store.Tx{Adds: []store.Add{{Key: store.Key{Partition: usagePartition, Sort: shard}, Counts: counts}}}
	run.AddTo(&tx)
	return d.Table.Transact(ctx, tx)
}

// Its usage is counters, which are added to without a read.
const (
	usagePartition = "usage"
	counterShards  = 16
)

func (d itemized) counted(ctx context.Context) (map[usage.Basis]int64, error) {
	page, err := d.Table.Query(ctx, store.Range{Partition: usagePartition})
	counted := map[usage.Basis]int64{}
	for _, item := range page.Items {
		for name, n := range item.Counts {
			if cell, isEvents := strings.CutSuffix(name, "e"); isEvents {
				counted[usage.Cell(cell).Basis()] += n
			}
		}
	}
	return counted, err
}
