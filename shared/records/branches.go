package records

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/ledger"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// Branch is one of an account's places, such as a shop. A token without a branch has the one named "".
type Branch struct{ Account, Name string }

// Scope is the branches that a figure covers.
type Scope struct {
	Account string
	Branch  *string // Nil is every branch.
}

// A branch is enrolled, with an empty item, before anything is counted for it.
// The index lists branches too, but it lags, and takings that lacked a branch would look whole.
var branchFormat = codec.Kind[struct{}]{Name: "branch", Version: 1}

func branchPartition(account string) string { return store.Join("branches", account) }

func (b Branch) key() store.Key {
	// The prefix is for the branch named "", since a key cannot be empty.
	return store.Key{Partition: branchPartition(b.Account), Sort: store.Join("b", b.Name)}
}

// parseBranchSort returns the name in a branch's sort key.
func parseBranchSort(sort string) (name string, ok bool) {
	escaped, ok := strings.CutPrefix(sort, "b|")
	return store.Split(escaped)[0], ok
}

func (s Store) enrolled(ctx context.Context, branch Branch) (bool, error) {
	items, err := s.Table.Get(ctx, branch.key())
	if err != nil {
		return false, fmt.Errorf("look for %q among the branches: %w", branch.Name, err)
	}
	return len(items) > 0, nil
}

// enrol is apart from the records' transactions, where the one item would make them all conflict.
func (s Store) enrol(ctx context.Context, branch Branch) error {
	if enrolled, err := s.enrolled(ctx, branch); enrolled || err != nil {
		return err
	}
	if err := s.enrolAccount(ctx, branch.Account); err != nil {
		return err
	}
	if err := branchFormat.Put(ctx, s.Table, branch.key(), struct{}{}, store.Any); err != nil {
		return fmt.Errorf("add %q to the branches: %w", branch.Name, err)
	}
	return nil
}

// enrolledBranches returns the names of an account's enrolled branches, sorted.
func (s Store) enrolledBranches(ctx context.Context, account string) ([]string, error) {
	var names []string
	for items, err := range store.Items(ctx, s.Table, store.Under(branchPartition(account), "b")) {
		if err != nil {
			return nil, fmt.Errorf("list the branches of account %q: %w", account, err)
		}
		for _, item := range items {
			name, _ := parseBranchSort(item.Key.Sort)
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// BranchesIn returns the names of the branches whose figures a scope covers, sorted.
func (s Store) BranchesIn(ctx context.Context, scope Scope) ([]string, error) {
	if scope.Branch != nil {
		return []string{*scope.Branch}, nil
	}
	return s.enrolledBranches(ctx, scope.Account)
}

// Ledgers returns where the figures of a scope are.
func (s Store) Ledgers(ctx context.Context, c *catalog.Catalog, scope Scope) ([]ledger.Ledger, error) {
	names, err := s.BranchesIn(ctx, scope)
	ledgers := make([]ledger.Ledger, len(names))
	for i, name := range names {
		ledgers[i] = Branch{scope.Account, name}.Ledger(c.Generation)
	}
	return ledgers, err
}

// Branches returns the names of an account's branches that have records, sorted.
func (s Store) Branches(ctx context.Context, account string) ([]string, error) {
	c, err := s.Catalog().Recent(ctx, 0)
	if err != nil {
		return nil, err
	}
	names, err := s.enrolledBranches(ctx, account)
	if err != nil || !c.Upgrading {
		return names, err
	}
	// Old records may have no enrolled branch until an upgrade has counted them, so the index is asked too.
	oldest, err := s.oldestRecords(ctx, store.Range{Partition: listPartition(account)})
	for _, id := range oldest {
		names = append(names, id.branch.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// BranchList is a page of branches.
type BranchList struct {
	Branches   []ListedBranch `json:"branches"`
	NextCursor string         `json:"nextCursor,omitempty"`
}

// ListedBranch is one branch in a BranchList.
type ListedBranch struct {
	Name string `json:"branch"`
}

// ListBranches returns a page of Branches, with up to 1,000 by default.
func (s Store) ListBranches(ctx context.Context, account string, req paging.Request) (BranchList, error) {
	req.Limit = cmp.Or(req.Limit, paging.MaxLimit)
	page, err := paging.Start[ListedBranch]("branches", req)
	if err != nil {
		return BranchList{}, err
	}
	names, err := s.Branches(ctx, account)
	after, resumed := parseBranchSort(page.After)
	for _, name := range names {
		if resumed && name <= after {
			continue
		}
		if !page.Add(ListedBranch{name}, Branch{account, name}.key().Sort) {
			break
		}
	}
	return BranchList{page.Items, page.NextCursor}, err
}

// oldestRecords returns the first record to arrive of each branch and kind in a range of the index.
func (s Store) oldestRecords(ctx context.Context, listed store.Range) ([]recordID, error) {
	var oldest []recordID
	for listed.Limit = 1; ; {
		page, err := s.Table.QueryIndex(ctx, listed)
		if err != nil {
			return nil, fmt.Errorf("list the branches in %q: %w", listed.Partition, err)
		}
		if len(page.Items) == 0 {
			return oldest, nil
		}
		id, _ := s.parseKey(page.Items[0].Key)
		oldest, listed.From = append(oldest, id), s.byArrival(id.branch, id.kind).To
	}
}
