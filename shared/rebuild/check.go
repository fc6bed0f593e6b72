package rebuild

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Check is the progress and result of `rebuild --check`, which compares derived
// state with what the raw events and records give, and writes nothing. Its
// zero value starts one, and it can be saved as JSON between steps.
//
// A check scans the table. It folds each run afresh and compares the summary
// (checkruns.go), and adds the runs and records up to compare each ledger
// (checkledgers.go). Those sums must fit in a saved Check, so with very many
// accounts it scans once for each group of them.
type Check struct {
	Done        bool              `json:"done"`
	Runs        int               `json:"runs"`        // Compared.
	Lagging     int               `json:"lagging"`     // Of those, how many derive has yet to catch up with.
	Records     int               `json:"records"`     // Compared.
	Uncounted   int               `json:"uncounted"`   // Of those, how many the janitor has yet to add to a meter.
	Busy        int               `json:"busy"`        // Accounts and branches whose figures changed meanwhile, and so were not compared.
	Differences []janitor.Problem `json:"differences"` // The first 100.

	Place *checkPlace `json:"place,omitempty"`
}

// checkPlace is where a check goes on from.
type checkPlace struct {
	Generation views.Generation `json:"generation"` // The one being compared.
	Catalog    catalog.Version  `json:"catalog"`
	// Settled is the janitor's watermark. A slot that arrived before it must have been derived.
	Settled int64        `json:"settled"`
	Scanned store.Key    `json:"scanned"` // The last key of the scan so far.
	Group   accountGroup `json:"group"`
}

// plainPlace is a checkPlace without its JSON methods.
type plainPlace checkPlace

// MarshalJSON gives gzip in base64, since a place travels in Lambda's reply.
func (p *checkPlace) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if err := cmp.Or(json.NewEncoder(zip).Encode((*plainPlace)(p)), zip.Close()); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// UnmarshalJSON undoes MarshalJSON.
func (p *checkPlace) UnmarshalJSON(data []byte) error {
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil {
		return err
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return fmt.Errorf("read the check's place: %w", err)
	}
	return json.NewDecoder(zip).Decode((*plainPlace)(p))
}

// differ records a difference in a run.
func (c *Check) differ(run store.Run, format string, args ...any) {
	c.addDifference(janitor.ProblemOf(run, fmt.Sprintf(format, args...)))
}

// accountDiffers records a difference in an account's totals.
func (c *Check) accountDiffers(account, format string, args ...any) {
	c.addDifference(janitor.Problem{Account: account, Reason: fmt.Sprintf(format, args...)})
}

func (c *Check) addDifference(difference janitor.Problem) {
	if len(c.Differences) < janitor.MaxProblems && !slices.Contains(c.Differences, difference) {
		c.Differences = append(c.Differences, difference)
	}
}

// Check takes a check one bounded step further. After an error, start it again.
func (j Rebuilder) Check(ctx context.Context, c *Check) error {
	if c.Place == nil {
		return j.startCheck(ctx, c)
	}
	page, err := j.Table.Scan(ctx, c.Place.Scanned, janitor.ChecksPerPass)
	if err != nil {
		return fmt.Errorf("scan the table: %w", err)
	}
	cat, err := j.Catalog().Current(ctx)
	if err == nil {
		err = j.checkRecords(ctx, c, cat, page.Items)
	}
	if err == nil {
		err = j.checkRuns(ctx, c, cat, page.Items)
	}
	if err == nil && !page.More {
		err = j.checkLedgers(ctx, c, cat)
	}
	gens, gensErr := views.ReadGenerations(ctx, j.Table)
	now, catalogErr := j.Catalog().Current(ctx)
	switch {
	case gensErr != nil || catalogErr != nil:
		return cmp.Or(gensErr, catalogErr)
	case gens.Live != c.Place.Generation || now.Version != c.Place.Catalog: // What was being compared has been replaced.
		*c, err = Check{}, nil
	case err != nil:
	case page.More:
		c.Place.Scanned = page.Items[len(page.Items)-1].Key
	case c.Place.Group.Through != "": // More accounts follow this group.
		c.Place.Scanned = store.Key{}
		c.Place.Group, err = j.readGroup(ctx, cat, gens.Live, c.Place.Group.Through)
	default:
		c.Done, c.Place = true, nil
	}
	return err
}

func (j Rebuilder) startCheck(ctx context.Context, c *Check) error {
	settled, err := views.SettledThrough(ctx, j.Table, "")
	if err != nil {
		return err
	}
	gens, err := views.ReadGenerations(ctx, j.Table)
	if err != nil {
		return err
	}
	cat, err := j.Catalog().Current(ctx)
	if err != nil {
		return err
	}
	first, err := j.readGroup(ctx, cat, gens.Live, "")
	if err != nil {
		return err
	}
	*c = Check{Differences: []janitor.Problem{}, Place: &checkPlace{Generation: gens.Live, Catalog: cat.Version, Settled: settled.UnixMilli(), Group: first}}
	return nil
}
