package export

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// errIncomplete means that a table is well formed, but lacks what the service could not read.
var errIncomplete = errors.New("the export is incomplete")

// Table is an export as a flat table, with a row for each event or record.
type Table struct {
	Client *apiclient.Client
	Format Format
	Kind   outbox.Kind

	Account      string // Empty is the token's.
	AllAccounts  bool
	Branch       string    // Of records. Empty is every branch.
	Since, Until time.Time // Of arrival. Zero is no bound.

	// Note is told of each thing that is left out because it is damaged.
	Note func(string)
	// Progress is called after each page.
	Progress func(Totals)
}

// Totals is how far an export has come.
type Totals struct {
	Rows, Pages, Damaged int
	Percent              int // About how much is done. The service says so only for events.
}

// Write writes the whole table to out, holding one page of it at a time.
func (t Table) Write(ctx context.Context, out io.Writer) (Totals, error) {
	var totals Totals
	l, err := t.layout(ctx)
	if err != nil {
		return totals, err
	}
	file := l.newFile(t.Format, out)
	if err := t.read(ctx, &totals, file.write); err != nil {
		return totals, err
	}
	return totals, cmp.Or(file.close(), totals.incomplete())
}

func (t Totals) incomplete() error {
	if t.Damaged == 0 {
		return nil
	}
	return fmt.Errorf("%w: the service could not read %d of its stored items", errIncomplete, t.Damaged)
}

// read gives each page of the table's items to take, and counts it in totals.
func (t Table) read(ctx context.Context, totals *Totals, take func([]json.RawMessage) error) error {
	list := t.list("events")
	if t.Kind != outbox.Event {
		list = t.list("records")
		list.Query.Set("kind", string(t.Kind))
	}
	for page, err := range t.Client.Pages(ctx, list, "") {
		if err != nil {
			return withUpgradeHint(err)
		}
		if err := take(page.Items); err != nil {
			return err
		}
		for _, reason := range page.Damaged {
			t.Note("left out: " + reason)
		}
		*totals = Totals{totals.Rows + len(page.Items), totals.Pages + 1, totals.Damaged + len(page.Damaged), page.Percent}
		t.Progress(*totals)
	}
	return nil
}

func (t Table) list(route string) apiclient.List {
	path := "/v1/export/" + route
	if t.AllAccounts {
		path = "/v1/accounts/export/" + route
	}
	query := url.Values{"account": {t.Account}, "branch": {t.Branch}}
	for name, bound := range map[string]time.Time{"since": t.Since, "until": t.Until} {
		if !bound.IsZero() {
			query.Set(name, bound.UTC().Format(time.RFC3339Nano))
		}
	}
	return apiclient.List{Path: path, Field: route, Query: query}
}

// Settled returns the latest Until that the service can vouch for.
func Settled(ctx context.Context, client *apiclient.Client) (time.Time, error) {
	const path = "/v1/export/settled"
	body, err := client.Get(ctx, path, nil)
	if err != nil {
		return time.Time{}, withUpgradeHint(err)
	}
	var reply struct{ Settled time.Time }
	if json.Unmarshal(body, &reply) != nil || reply.Settled.IsZero() {
		return time.Time{}, fmt.Errorf("GET %s: the reply has no time, so this is not Counterfoil: %.200q", path, body)
	}
	return reply.Settled, nil
}

func withUpgradeHint(err error) error {
	failed, ok := errors.AsType[*apiclient.Error](err)
	if ok && failed.Problem.Code != "" && failed.Problem.Code != wire.CodeUnknownKind && (failed.Status == http.StatusNotFound || failed.Status == http.StatusMethodNotAllowed) {
		return fmt.Errorf("%w; if the address is right, the service is older than this command: upgrade it", err)
	}
	return err
}
