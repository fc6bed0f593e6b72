package access

import (
	"context"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

var blocksFormat = codec.Kind[blocks]{Name: "blocks", Version: 1}

// blocksKey is the item with all of an account's blocks.
func blocksKey(account string) store.Key {
	return store.Key{Partition: store.Join("blocks", account), Sort: "all"}
}

// subPartition has a copy of each admin's block of a sub, under its account's name.
// Auditors and admins work across accounts, so their blocks must be found without one.
func subPartition(sub string) string { return store.Join("blocked", Subject(sub)) }

func (s Service) ofAccount(ctx context.Context, account string) (blocks, store.Rev, error) {
	held, rev, err := blocksFormat.Get(ctx, s.Table, blocksKey(account))
	if err != nil {
		return nil, rev, fmt.Errorf("read the blocks of account %q: %w", account, err)
	}
	return held, rev, nil
}

// ofSub returns one admin's block of a sub, in whichever account, if there is any.
func (s Service) ofSub(ctx context.Context, sub string) (held blocks, err error) {
	page, err := s.Table.Query(ctx, store.Range{Partition: subPartition(sub), Limit: 1})
	if err == nil && len(page.Items) > 0 {
		held, err = blocksFormat.Open(page.Items[0])
	}
	if err != nil {
		return nil, fmt.Errorf("read the blocks of %q: %w", Subject(sub), err)
	}
	return held, nil
}

// apply stores an account's blocks as some decisions leave them, if its item still has that revision.
func (s Service) apply(ctx context.Context, account string, held blocks, rev store.Rev, decided ...Decision) error {
	defer s.Cache.clear()
	var tx store.Tx
	for _, d := range decided {
		held = held.after(d)
		switch key := (store.Key{Partition: subPartition(d.Subject), Sort: store.Join(account)}); {
		case !d.ByAdmin || d.Subject == "":
		case d.Lifted:
			tx.Deletes = append(tx.Deletes, key)
		default:
			tx.Puts = append(tx.Puts, store.Put{Item: blocksFormat.Item(key, blocks{d.block}), If: store.Any})
		}
	}
	tx.Puts = append(tx.Puts, store.Put{Item: blocksFormat.Item(blocksKey(account), held), If: rev})
	return s.Table.Transact(ctx, tx)
}
