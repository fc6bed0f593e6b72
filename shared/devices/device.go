// Package devices keeps the last report of each device, so that the office can
// see whose rows are stuck and whether a day's takings are complete.
package devices

import (
	"cmp"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// SilentAfter is the age of its last report above which a device is silent.
	// An outbox that is running reports at least once a day.
	SilentAfter = 48 * time.Hour
	// ForgetAfter is the age of its last report at which a device with nothing unsent or discarded is forgotten.
	ForgetAfter = 90 * 24 * time.Hour
)

// Store holds the devices of every account.
type Store struct{ deps.Deps }

// State is how a device stands, going by its last report.
type State string

// The states. A device that is both stuck and silent is Stuck.
const (
	Stuck  State = "stuck"
	Silent State = "silent"
	OK     State = "ok"
)

// ParseState reads the state that a list is to be filtered by. Empty means any.
func ParseState(text string) (State, error) {
	switch state := State(text); state {
	case "", Stuck, Silent, OK:
		return state, nil
	default:
		return "", apierr.BadRequest("state %.200q is not stuck, silent or ok", text)
	}
}

// Device is a device's last report, with what the service knows of it.
type Device struct {
	wire.DeviceReport
	Account string `json:"account"`
	Branch  string `json:"branch"`
	Subject string `json:"sub"`
	// SeenAt is when the report arrived, by the service's clock.
	SeenAt string `json:"seenAt"`
	// ClockSkewSeconds is positive if the device is ahead, and nil if the report had no clock.
	ClockSkewSeconds *int64 `json:"clockSkewSeconds,omitempty"`
	State            State  `json:"state"`

	// Seen is SeenAt as a time.
	Seen time.Time `json:"-"`

	clock *time.Time
}

// Label is what to call the device on a screen: its name, or else its id.
func (d Device) Label() string { return cmp.Or(d.Name, d.DeviceID) }

// Backlog is some of a device's rows that the service had not confirmed, pending or stuck.
type Backlog struct {
	Count int
	// Oldest is by the device's clock. It is nil if the time of a row is unknown.
	Oldest *time.Time
}

// Backlog returns all the device's unsent rows.
func (d Device) Backlog() Backlog {
	return Backlog{d.Pending + d.Stuck, optionalTime(d.OldestUnsentAt)}
}

// backlogOf returns the unsent rows that may be of one kind. That is all of them, unless the report counts them by kind.
func (d Device) backlogOf(kind string) Backlog {
	var ofKind Backlog
	counted := 0
	for _, rows := range d.Unsent {
		if counted += rows.Count; rows.Kind == kind {
			ofKind = Backlog{rows.Count, optionalTime(rows.OldestAt)}
		}
	}
	if all := d.Backlog(); counted < all.Count {
		return all
	}
	return ofKind
}

// ByServiceClock corrects a time of the device for a clock that is off.
func (d Device) ByServiceClock(t time.Time) time.Time {
	if d.clock == nil {
		return t
	}
	// In milliseconds, because a Duration cannot hold a clock that is centuries off.
	return time.UnixMilli(t.UnixMilli() - d.clock.UnixMilli() + d.Seen.UnixMilli())
}
