package sim

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

type reply struct {
	status int
	header http.Header
	body   []byte
}

func (c *cloud) serve(ctx context.Context, method, target string, header http.Header, body []byte) reply {
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if !c.ok(err) {
		return reply{}
	}
	req.Header = header
	recorder := httptest.NewRecorder()
	c.api.ServeHTTP(recorder, req)
	return reply{recorder.Code, recorder.Header(), recorder.Body.Bytes()}
}

func (c *cloud) invokeAPI(method, target string, header http.Header, body []byte) (r reply) {
	if c.invoke("api", requestLife, func(ctx context.Context) { r = c.serve(ctx, method, target, header, body) }) {
		if c.claimsFalseDamage(r.body) {
			c.fail(nothingBreaks, "%s %s reports damage where there is none: %.500s", method, target, r.body)
		}
		return r
	}
	return reply{http.StatusInternalServerError, http.Header{}, []byte(`{"message":"Internal Server Error"}`)}
}

// claimsFalseDamage reports whether a reply calls sound data damaged. Only archive objects are ever
// harmed: a write may be cut short, and on AWS a restored table may name one that the other has deleted.
func (c *cloud) claimsFalseDamage(body []byte) bool {
	if !bytes.Contains(body, []byte(`"code":"`+wire.CodeDamaged+`"`)) {
		return false
	}
	sharesArchive := !c.isServe() && c.operator.switches > 0
	return c.met[shortArchiveWrite] == 0 && (!sharesArchive || !bytes.Contains(body, []byte("is missing (after a restore")))
}

// client calls the API as an admin.
type client func(method, target, body string) reply

// inspector sees the truth at once, and leaves no mark on the schedule.
func (c *cloud) inspector() client {
	return func(method, target, body string) reply { return c.serve(sound, method, target, c.admin, []byte(body)) }
}

// customer meets the same faults and races as every other request. A restore
// fails all its further calls, so that no judgment mixes two tables.
func (c *cloud) customer() client {
	switches := c.operator.switches
	return func(method, target, body string) reply {
		r := c.invokeAPI(method, target, c.admin, []byte(body))
		if c.operator.switches != switches {
			return reply{status: http.StatusServiceUnavailable}
		}
		return r
	}
}

func (call client) change(method, target, body string) error {
	if r := call(method, target, body); r.status >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %d %s", method, target, r.status, r.body)
	}
	return nil
}

// page has the lists of all the routes that the simulator reads. It is spelled
// out here so that a mistake in the service's own types cannot hide itself.
type page struct {
	Events           []heldEvent
	Records          []json.RawMessage
	Rows             []meterRow
	Meters           []struct{ Name string }
	Months, Accounts []bill
	Days, Stock      []figure
	Final, Partial   bool
	NextCursor       string
}

type heldEvent struct {
	ID, Type        string
	Seq             int
	Payload         json.RawMessage
	Erased, Expired bool
	ReceivedAt      time.Time
}

type heldRecord struct {
	LocalID    string    `json:"local_id"`
	Erased     bool      `json:"erased"`
	ReceivedAt time.Time `json:"received_at"`
	// Voided is an object if the owner has voided it. A till may send a field of that name too.
	Voided json.RawMessage `json:"voided"`
}

type bill struct {
	Month, Account      string
	Runs, Events, Steps int
	Final               bool
}

// read joins all the pages of a list. What is not there is an empty list.
func (call client) read(target string) (all page, err error) {
	for cursor := ""; ; {
		var p page
		r := call(http.MethodGet, target+"&limit=1000"+cursor, "")
		if r.status != http.StatusOK && r.status != http.StatusNotFound {
			return all, fmt.Errorf("GET %s: %d %s", target, r.status, r.body)
		}
		if err := json.Unmarshal(r.body, &p); err != nil {
			return all, fmt.Errorf("GET %s: %w", target, err)
		}
		all = page{
			append(all.Events, p.Events...), append(all.Records, p.Records...), append(all.Rows, p.Rows...), p.Meters,
			append(all.Months, p.Months...), append(all.Accounts, p.Accounts...),
			append(all.Days, p.Days...), append(all.Stock, p.Stock...), p.Final, all.Partial || p.Partial, "",
		}
		if cursor = "&cursor=" + url.QueryEscape(p.NextCursor); p.NextCursor == "" {
			return all, nil
		}
	}
}

func runTarget(run store.Run, tail string) string {
	return "/v1/runs/" + run.ID + tail + "?account=" + run.Account
}

func (call client) events(run store.Run, fromSeq int) ([]heldEvent, error) {
	p, err := call.read(runTarget(run, "/events") + "&arrivals=true&fromSeq=" + strconv.Itoa(fromSeq))
	return p.Events, err
}

func recordsTarget(action string, kind outbox.Kind, account, branch string) string {
	return "/v1/records" + action + "?kind=" + string(kind) + "&account=" + account + "&branch=" + branch
}

// record finds a till's row, or returns the zero value.
func (call client) record(r *row) (heldRecord, error) {
	p, err := call.read(recordsTarget("", r.kind, r.account, r.branch) + "&arrivals=true&local_id=" + r.id)
	for _, raw := range p.Records {
		var held heldRecord
		if err := json.Unmarshal(raw, &held); err != nil || held.LocalID == r.id {
			return held, err
		}
	}
	return heldRecord{}, err
}
