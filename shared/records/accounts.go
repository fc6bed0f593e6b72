package records

import (
	"context"
	"fmt"
	"iter"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// AccountsPartition has an empty item for each account that has a branch, so that
// the records of all accounts can be found without a scan.
const AccountsPartition = "shops"

var accountFormat = codec.Kind[struct{}]{Name: "account with records", Version: 1}

func (s Store) enrolAccount(ctx context.Context, account string) error {
	key := store.Key{Partition: AccountsPartition, Sort: store.Join(account)}
	items, err := s.Table.Get(ctx, key)
	if err == nil && len(items) == 0 {
		err = accountFormat.Put(ctx, s.Table, key, struct{}{}, store.Any)
	}
	if err != nil {
		return fmt.Errorf("add %q to the accounts with records: %w", account, err)
	}
	return nil
}

// accountsFrom yields the accounts that have a branch, from the given one on, or all for "".
func (s Store) accountsFrom(ctx context.Context, account string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for items, err := range store.Items(ctx, s.Table, store.Range{Partition: AccountsPartition, From: store.Join(account), Limit: maxBranchesExported}) {
			if err != nil {
				yield("", fmt.Errorf("list the accounts with records: %w", err))
				return
			}
			for _, item := range items {
				if !yield(store.Split(item.Key.Sort)[0], nil) {
					return
				}
			}
		}
	}
}
