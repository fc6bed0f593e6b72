package export

import (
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
	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// ErrIncomplete means that a table is well formed, but lacks what the service could not read.
var ErrIncomplete = errors.New("the export is incomplete")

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
	if t.Kind == outbox.Event {
		return writeTable(ctx, t, t.list("events"), newEventRow, eventColumns, out)
	}
	fields, err := t.fields(ctx)
	if err != nil {
		return Totals{}, err
	}
	list := t.list("records")
	list.Query.Set("kind", string(t.Kind))
	return writeTable(ctx, t, list, newRecordRow, recordColumns(t.Kind, fields), out)
}

// fields returns the simple fields of the kind's schema.
func (t Table) fields(ctx context.Context) ([]schema.Field, error) {
	kinds, err := t.Client.Kinds(ctx)
	if err != nil {
		return nil, withUpgradeHint(err)
	}
	text, err := compact(kinds[string(t.Kind)])
	if err != nil || text.Absent() { // The export route names a kind that is unknown.
		return nil, err
	}
	s, err := schema.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", t.Kind, err)
	}
	return s.Fields(), nil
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

func writeTable[Item, R any](ctx context.Context, t Table, list apiclient.List, newRow func(Item) (R, error), columns []column[R], out io.Writer) (Totals, error) {
	var totals Totals
	file := newRowWriter(t.Format, columns, out)
	for page, err := range t.Client.Pages(ctx, list, "") {
		if err != nil {
			return totals, withUpgradeHint(err)
		}
		rows, size, err := rowsOf(page, newRow)
		if err == nil {
			err = file.Write(rows, size)
		}
		if err != nil {
			return totals, err
		}
		for _, reason := range page.Damaged {
			t.Note("left out: " + reason)
		}
		totals = Totals{totals.Rows + len(rows), totals.Pages + 1, totals.Damaged + len(page.Damaged), page.Percent}
		t.Progress(totals)
	}
	if err := file.Close(); err != nil || totals.Damaged == 0 {
		return totals, err
	}
	return totals, fmt.Errorf("%w: the service could not read %d of its stored items", ErrIncomplete, totals.Damaged)
}

// rowsOf returns a page's rows, and how many bytes they took as JSON.
func rowsOf[Item, R any](page apiclient.Page, newRow func(Item) (R, error)) (rows []R, size int, err error) {
	items, err := apiclient.Decode[Item](page)
	if err != nil {
		return nil, 0, err
	}
	rows = make([]R, len(items))
	for i, item := range items {
		if rows[i], err = newRow(item); err != nil {
			return nil, 0, fmt.Errorf("read item %d of the reply: %w", i, err)
		}
		size += len(page.Items[i])
	}
	return rows, size, nil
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
