package records

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A page of an export ends early, and may be empty, when it has looked at this many.
const (
	maxBranchesExported = 200
	maxRecordsExported  = 2000
)

// Selection says which records to export. An empty Account is all accounts.
type Selection struct {
	Scope
	Kind         Kind
	Since, Until int64 // Of arrival, in milliseconds. Until is not included.
}

// Exported is a record, with the service's own fields kept apart from the device's.
type Exported struct {
	Account    string          `json:"account"`
	Branch     string          `json:"branch"`
	ReceivedAt string          `json:"received_at"`
	ReceivedBy string          `json:"received_by,omitempty"`
	Voided     *Void           `json:"voided,omitempty"`
	Record     json.RawMessage `json:"record"`
}

// ExportList is a page of an export.
type ExportList struct {
	Records    []Exported `json:"records"`
	Damaged    []string   `json:"damaged,omitempty"` // What had to be left out, and why.
	NextCursor string     `json:"nextCursor,omitempty"`
}

// export is the work on one page.
type export struct {
	Store
	Selection
	page  *paging.Page[Exported]
	start exportPosition

	damaged           []string
	branches, records int // How many it has looked at.
}

// exportPosition is a place in a branch's list by arrival. The branch is named
// by a hash, since a cursor has no room for both it and the account.
type exportPosition struct {
	account, branchHash string
	after               string // What follows the branch and kind in an index entry's sort key. Empty is the start.
}

func (p exportPosition) String() string { return store.Join(p.account, p.branchHash, p.after) }

// Export returns a page of records by account, branch and arrival, with up to
// 1,000 by default. Erased records are left out.
func (s Store) Export(ctx context.Context, sel Selection, req paging.Request) (ExportList, error) {
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	page, err := paging.Start[Exported]("export-"+string(sel.Kind), req)
	if err != nil {
		return ExportList{}, err
	}
	e := &export{Store: s, Selection: sel, page: page}
	if page.After != "" {
		names := store.Split(page.After)
		if len(names) != 3 || sel.Account != "" && names[0] != sel.Account {
			return ExportList{}, paging.ErrCursor
		}
		e.start = exportPosition{names[0], names[1], names[2]}
	}
	if sel.Account == "" {
		err = e.addAllAccounts(ctx)
	} else {
		err = e.addAccount(ctx, sel.Account)
	}
	return ExportList{page.Items, e.damaged, page.NextCursor}, err
}

func (e *export) ended() bool { return e.page.NextCursor != "" }

func (e *export) addAllAccounts(ctx context.Context) error {
	c, err := e.Catalog().Recent(ctx, 0)
	if err != nil {
		return err
	}
	if c.Upgrading { // Old records may have no enrolled account until then.
		return apierr.New(http.StatusServiceUnavailable, wire.CodeUnavailable,
			"the janitor has not finished listing the accounts that have records, as it does once after an upgrade; "+
				"try again later, or export one account at a time")
	}
	for account, err := range e.accountsFrom(ctx, e.start.account) {
		if err == nil {
			err = e.addAccount(ctx, account)
		}
		if err != nil || e.ended() {
			return err
		}
	}
	return nil
}

func (e *export) addAccount(ctx context.Context, account string) error {
	names, err := e.Branches(ctx, account)
	if err != nil {
		return err
	}
	after := ""
	if account == e.start.account {
		i := slices.IndexFunc(names, func(name string) bool { return ShortHash(name) == e.start.branchHash })
		if i < 0 {
			return paging.ErrCursor
		}
		names, after = names[i:], e.start.after
	}
	for _, name := range names {
		if e.branches++; e.branches > maxBranchesExported {
			e.page.CutAt(exportPosition{account, ShortHash(name), ""}.String())
			return nil
		}
		if e.Branch == nil || *e.Branch == name {
			if err := e.addBranch(ctx, Branch{account, name}, after); err != nil || e.ended() {
				return err
			}
		}
		after = ""
	}
	return nil
}

func (e *export) addBranch(ctx context.Context, branch Branch, after string) error {
	listed := e.byArrival(branch, e.Kind)
	prefix := listed.From
	listed.From, listed.To = prefix+stamp(time.UnixMilli(e.Since).UnixMicro()), prefix+stamp(time.UnixMilli(e.Until).UnixMicro())
	listed.Limit = e.page.Limit - len(e.page.Items) + 1
	at := exportPosition{branch.Account, ShortHash(branch.Name), after}
	for entries, err := range store.Entries(ctx, e.Table, listed.After(prefix+after)) {
		if err != nil {
			return fmt.Errorf("list the records of branch %q: %w", branch.Name, err)
		}
		for some := range slices.Chunk(entries, recordsPerRead) {
			items, err := e.Table.Get(ctx, store.Keys(some)...)
			if err != nil {
				return fmt.Errorf("read records: %w", err)
			}
			for _, item := range items {
				if e.records++; e.records > maxRecordsExported || !e.add(ctx, branch, item) {
					e.page.CutAt(at.String())
					return nil
				}
				at.after = strings.TrimPrefix(item.Index.Sort, prefix)
			}
		}
	}
	return nil
}

// add returns false if the page has no room for the record.
func (e *export) add(ctx context.Context, branch Branch, item store.Item) bool {
	switch r := e.open(ctx, item); {
	case r.Damaged:
		e.damaged = append(e.damaged, fmt.Sprintf("%v of account %q cannot be read", recordID{branch, e.Kind, r.LocalID}, branch.Account))
	case r.JSON != nil:
		return e.page.Add(Exported{branch.Account, branch.Name, wire.FormatTime(r.Arrived), r.Sender, r.Void, json.RawMessage(r.JSON)}, "")
	}
	return true
}
