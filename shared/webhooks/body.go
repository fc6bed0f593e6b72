package webhooks

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/devices"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// payload is the body of a webhook.
type payload struct {
	Type      notice.Type `json:"type"`
	Timestamp string      `json:"timestamp"` // When the notice was written.
	Data      data        `json:"data"`
}

// data has the fields of every type. Each type sets its own.
type data struct {
	Account string          `json:"account,omitempty"`
	Run     json.RawMessage `json:"run,omitempty"`
	RunID   string          `json:"runId,omitempty"`
	Rule    string          `json:"rule,omitempty"`
	Branch  *string         `json:"branch,omitempty"` // A token without a branch has the one named "".
	Kind    records.Kind    `json:"kind,omitempty"`
	Record  *records.Record `json:"record,omitempty"`
	Device  json.RawMessage `json:"device,omitempty"`
	Month   string          `json:"month,omitempty"`
	Erased  bool            `json:"erased,omitempty"`
	Voided  bool            `json:"voided,omitempty"` // By the owner. A record may have a till's own field of this name.
}

// erased stands in for a run or a device of which only the id is left.
type erased struct {
	RunID    string `json:"runId,omitempty"`
	DeviceID string `json:"deviceId,omitempty"`
	Erased   bool   `json:"erased"`
}

// body reads what a notice is about, as it is now.
func (s *Sender) body(ctx context.Context, w waiting) ([]byte, error) {
	if w.unreadable != nil {
		return nil, w.unreadable
	}
	n := w.notice
	d := data{Account: n.Account}
	var err error
	switch n.Type {
	case notice.RunFinished, notice.RunFlagged:
		err = s.readRun(ctx, n, &d)
	case notice.SaleReceived, notice.SaleVoided:
		err = s.readRecord(ctx, n, shop.Sale, &d)
	case notice.MovementReceived, notice.MovementVoided:
		err = s.readRecord(ctx, n, shop.Movement, &d)
	case notice.RecordReceived, notice.RecordVoided:
		d.Kind = records.Kind(n.Occasion)
		err = s.readRecord(ctx, n, d.Kind, &d)
	case notice.DeviceStuck:
		err = s.readDevice(ctx, n, &d)
	case notice.MonthFinal:
		d.Month = n.Subject
	case notice.Test:
	default:
		err = fmt.Errorf("the type %q: %w", n.Type, store.ErrNewerFormat)
	}
	if err != nil {
		return nil, err
	}
	return marshal(payload{Type: n.Type, Timestamp: wire.FormatTime(w.Created), Data: d})
}

func (s *Sender) readRun(ctx context.Context, n notice.Notice, d *data) error {
	run, err := query.Reader{Deps: s.Deps}.Run(ctx, store.Run{Account: n.Account, ID: n.Subject})
	d.Erased = run.Erased
	switch {
	case err != nil:
	case n.Type == notice.RunFlagged:
		d.RunID, d.Rule = n.Subject, n.Occasion
	case run.Erased:
		d.Run, err = marshal(erased{RunID: n.Subject, Erased: true})
	case run.Status == wire.Running: // A rebuild has just put a summary in place that is a step behind.
		err = errors.New("the run's summary does not show its outcome yet")
	default:
		d.Run, err = marshal(run)
	}
	return err
}

func (s *Sender) readRecord(ctx context.Context, n notice.Notice, kind records.Kind, d *data) error {
	record, err := shop.New(s.Deps).Get(ctx, records.Branch{Account: n.Account, Name: n.Branch}, kind, n.Subject)
	if err == nil && record.Damaged {
		err = fmt.Errorf("%s %q: %w", kind, n.Subject, store.ErrDamaged)
	}
	d.Branch, d.Record, d.Erased = &n.Branch, &record, record.JSON == nil
	d.Voided = record.Void != nil
	return err
}

func (s *Sender) readDevice(ctx context.Context, n notice.Notice, d *data) error {
	device, found, err := devices.Store{Deps: s.Deps}.Get(ctx, n.Account, n.Subject)
	switch {
	case err != nil:
	case found:
		d.Device, err = marshal(device)
	default:
		d.Erased = true
		d.Device, err = marshal(erased{DeviceID: n.Subject, Erased: true})
	}
	return err
}

// marshal leaves text as it was spelled, as the API does.
func marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}
