package outbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// schedule is one of the schedules in docs/protocol-cases.json, which docs/protocol.md explains.
type schedule struct {
	Name          string         `json:"name"`
	Topic         string         `json:"topic"`
	BatchRows     int            `json:"batchRows"`
	Reports       bool           `json:"reports"`
	FirstToSignIn bool           `json:"firstToSignIn,omitempty"`
	Random        int            `json:"random"`
	Steps         []scheduleStep `json:"steps"`
}

type scheduleStep struct {
	At        int64              `json:"at"`
	Add       []scheduleRow      `json:"add,omitempty"`
	Amend     []scheduleRow      `json:"amend,omitempty"`
	Discard   []string           `json:"discard,omitempty"`
	Call      string             `json:"call,omitempty"`
	Exchanges []scheduleExchange `json:"exchanges"`
	After     scheduleResult     `json:"after"`
}

type scheduleRow struct {
	ID     string      `json:"id,omitempty"` // Of the row to amend.
	Kind   outbox.Kind `json:"kind,omitempty"`
	Body   string      `json:"body"`
	Pad    int         `json:"pad,omitempty"`
	Result string      `json:"result,omitempty"`
}

func (r scheduleRow) text() string {
	return strings.Replace(r.Body, "PAD", strings.Repeat("x", r.Pad), 1)
}

type scheduleExchange struct {
	Request scheduleRequest `json:"request"`
	Took    int64           `json:"took,omitempty"`
	Reply   scheduleReply   `json:"reply"`
}

type scheduleRequest struct {
	Path  string   `json:"path"`
	Owner string   `json:"owner,omitempty"`
	IDs   []string `json:"ids,omitempty"`
	Marks []string `json:"marks,omitempty"`

	Device         int                     `json:"device,omitempty"`
	Number         int                     `json:"number,omitempty"`
	Pending        *int                    `json:"pending,omitempty"`
	Stuck          *int                    `json:"stuck,omitempty"`
	OldestUnsentAt string                  `json:"oldestUnsentAt,omitempty"`
	Unsent         []wire.UnsentRows       `json:"unsent,omitempty"`
	Discarded      []wire.DiscardedRecords `json:"discarded,omitempty"`
}

type scheduleReply struct {
	Status     int    `json:"status"`
	Body       string `json:"body,omitempty"`
	RetryAfter int    `json:"retryAfter,omitempty"`
	TimedOut   bool   `json:"timedOut,omitempty"`
}

type scheduleResult struct {
	Wait int64 `json:"wait,omitempty"`
	outbox.Counts
	Reasons   map[string]int `json:"reasons,omitempty"`
	MayBeHeld []string       `json:"mayBeHeld,omitempty"`
}

// scheduleStart is the time from which a schedule's steps are counted.
var scheduleStart = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// player runs a schedule on a device.
type player struct {
	*device
	schedule  schedule
	deviceIDs []string // In the order in which reports first had them.
}

func newPlayer(t *testing.T, s schedule) *player {
	if s.FirstToSignIn {
		return &player{device: newDeviceOf(t, outbox.FirstToSignIn), schedule: s}
	}
	return &player{device: newDevice(t), schedule: s}
}

func (p *player) describe(r request) (described scheduleRequest) {
	var report struct{ DeviceID string }
	ok(errors.Join(json.Unmarshal([]byte(r.text), &described), json.Unmarshal([]byte(r.text), &report)))
	described.Path, described.IDs = r.URL.RequestURI(), r.ids()
	if p.schedule.FirstToSignIn {
		described.Owner = r.Header.Get(wire.OwnerHeader)
	}
	if report.DeviceID != "" && !slices.Contains(p.deviceIDs, report.DeviceID) {
		p.deviceIDs = append(p.deviceIDs, report.DeviceID)
	}
	described.Device = slices.Index(p.deviceIDs, report.DeviceID) + 1
	return described
}

// resultOf names an error as the published cases do. It is empty for none.
func resultOf(err error) string {
	for name, known := range map[string]error{"conflict": outbox.ErrConflict, "unreadable": outbox.ErrUnreadable, "not-allowed": outbox.ErrNotAllowed} {
		if errors.Is(err, known) {
			return name
		}
	}
	ok(err)
	return ""
}

// edit does what a step does to the rows before its call.
func (p *player) edit(step scheduleStep) {
	want := func(row scheduleRow, got string) {
		if got != row.Result {
			p.Fatalf("at %d, %.200s gives %q, want %q", step.At, row.Body, got, row.Result)
		}
	}
	for _, row := range step.Add {
		added, err := addAll(p.Context(), p.box, row.Kind, []string{row.text()})
		if err == nil && added == 0 {
			want(row, "same")
		} else {
			want(row, resultOf(err))
		}
	}
	for _, row := range step.Amend {
		want(row, resultOf(p.box.Amend(p.Context(), p.row(row.ID).Key, []byte(row.text()), "why")))
	}
	for _, id := range step.Discard {
		ok(p.box.Discard(p.Context(), p.row(id).Key, "why"))
	}
}

// give lets an exchange's time pass, and returns its reply.
func (d *device) give(e scheduleExchange, r request) (*http.Response, error) {
	d.now = d.now.Add(time.Duration(e.Took) * time.Millisecond)
	switch {
	case e.Reply.TimedOut:
		return nil, context.DeadlineExceeded
	case e.Reply.Status == 0:
		return unreachable(r)
	}
	return answer(e.Reply.Status, e.Reply.Body, "Retry-After", fmt.Sprint(e.Reply.RetryAfter))(r)
}

// play makes a step's call in a new process, as a phone's scheduler would.
func (p *player) play(step scheduleStep) (result scheduleResult) {
	d, s := p.device, p.schedule
	ok(d.box.Close())
	d.now, d.reports = scheduleStart.Add(time.Duration(step.At)*time.Millisecond), s.Reports
	d.random = func() float64 { return (float64(s.Random) + 0.5) / 1000 }
	d.start(outbox.Options{Limits: limitsWith(func(l *policy.Limits) { l.BatchRows = s.BatchRows })})
	p.edit(step)
	switch step.Call {
	case "":
	case "wake":
		d.up.Wake()
		fallthrough
	case "step":
		result.Wait = must(d.up.StepExactly(d.Context())).Next.Milliseconds()
	case "sync":
		d.sync()
	case "finish":
		must(d.up.Finish(d.Context()))
	default:
		d.Fatalf("unknown call %q", step.Call)
	}
	result.Counts, result.Reasons = must(d.box.Counts(d.Context())), map[string]int{}
	for _, row := range must(d.box.List(d.Context(), outbox.Filter{Limit: 1000})) {
		if row.State == outbox.Stuck {
			result.Reasons[row.Code]++
		}
		if row.State != outbox.Sent && row.MayBeHeld {
			result.MayBeHeld = append(result.MayBeHeld, row.ID)
		}
	}
	return result
}

// publishedList returns one of the lists of docs/protocol-cases.json.
func publishedList[T any](t *testing.T, name string) (list []T) {
	var lists map[string]json.RawMessage
	ok(json.Unmarshal(must(os.ReadFile("../docs/protocol-cases.json")), &lists))
	if ok(json.Unmarshal(lists[name], &list)); len(list) == 0 {
		t.Fatalf("no %s", name)
	}
	return list
}

func TestThePublishedSchedulesHold(t *testing.T) {
	for _, s := range publishedList[schedule](t, "schedules") {
		t.Run(s.Name, func(t *testing.T) {
			d := newPlayer(t, s)
			for _, step := range s.Steps {
				want := func(what string, got, want []byte) {
					if string(got) != string(want) {
						t.Fatalf("at %d, %s is\n%s, want\n%s", step.At, what, got, want)
					}
				}
				left := step.Exchanges
				d.network = func(r request) (*http.Response, error) {
					if len(left) == 0 {
						t.Fatalf("at %d, one request too many: %s", step.At, r.text)
					}
					next := left[0]
					left = left[1:]
					want("a request", must(json.Marshal(d.describe(r))), must(json.Marshal(next.Request)))
					return d.give(next, r)
				}
				want("the result", must(json.Marshal(d.play(step))), must(json.Marshal(step.After)))
				if len(left) > 0 {
					t.Fatalf("at %d, %d requests were not made", step.At, len(left))
				}
			}
		})
	}
}

func TestThePublishedTokensHaveTheirOwners(t *testing.T) {
	for _, c := range publishedList[struct{ Name, Token, Owner string }](t, "tokens") {
		owner, err := outbox.OwnerOfToken(c.Token)
		if errors.Is(err, outbox.ErrIssuerToken) {
			owner = "ask"
		}
		if owner != c.Owner || owner == "" && err == nil {
			t.Errorf("%s: %q, %v; want %q", c.Name, owner, err, c.Owner)
		}
	}
}

// recorderCall is one call of a recording in docs/protocol-cases.json.
type recorderCall struct {
	At                                                    int64
	Call, RunID, NodeID, Payload, Error, Recorded, Result string
}

func (c recorderCall) make(ctx context.Context, box *outbox.Outbox) error {
	if c.Call == "startRun" {
		_, err := box.StartRun(ctx, c.RunID, "w")
		return err
	}
	run, node := must(box.ResumeRun(ctx, c.RunID)), outbox.Node{ID: c.NodeID}.With([]byte(c.Payload))
	switch c.Call {
	case "nodeStarted":
		return run.NodeStarted(ctx, node)
	case "nodeFinished":
		return run.NodeFinished(ctx, node)
	}
	return run.NodeFailed(ctx, node, c.Error)
}

func TestThePublishedRecordingsHold(t *testing.T) {
	type recording struct {
		Name  string
		Calls []recorderCall
	}
	for _, r := range publishedList[recording](t, "recordings") {
		t.Run(r.Name, func(t *testing.T) {
			d := newDevice(t)
			for _, call := range r.Calls {
				d.now = scheduleStart.Add(time.Duration(call.At) * time.Millisecond)
				d.start(outbox.Options{})
				if got := resultOf(call.make(t.Context(), d.box)); got != call.Result {
					t.Fatalf("%+v gives %q", call, got)
				}
				if call.Result != "" {
					continue
				}
				trace := must(d.box.Trace(t.Context(), call.RunID, 0, 0))
				last := trace[len(trace)-1]
				if last.Seq != len(trace) || !rawjson.Equal(rawjson.Value(last.Body).Get("payload"), []byte(call.Recorded)) {
					t.Errorf("%+v records %s", call, last.Body)
				}
			}
		})
	}
}
