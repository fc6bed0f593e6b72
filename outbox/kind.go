package outbox

import (
	"fmt"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Kind is what a row holds, and so which route it goes to: [Event], or a kind of
// record. A kind that an admin has declared is its name, as in Kind("inspection").
type Kind string

// The kinds that every service has.
const (
	Event         Kind = "event"
	Sale          Kind = "sale"
	StockMovement Kind = "stock-movement"
)

// Check returns an error unless k can be the name of a kind. Whether the
// service has that kind shows when its rows are uploaded.
func (k Kind) Check() error {
	if !wire.ValidName(string(k)) {
		return fmt.Errorf("%q is no name of a kind: use up to %d lower-case letters, digits and dashes, starting with a letter", k, wire.MaxNameChars)
	}
	if k == "run" {
		return fmt.Errorf("%q is reserved; a run's rows are of the kind %s", k, Event)
	}
	return nil
}

// route is where a kind's rows go, and the member of the body that lists them.
type route struct{ path, list string }

func (k Kind) route() route {
	switch k {
	case Event:
		return route{wire.EventsPath, "events"}
	case Sale:
		return route{wire.SalesPath, "sales"}
	case StockMovement:
		return route{wire.MovementsPath, "movements"}
	}
	return route{wire.RecordsPath + "?kind=" + string(k), "records"}
}
