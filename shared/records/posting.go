package records

import (
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

// A posting is an empty item beside each record that is not erased. Its key lists the record by time.
var postingFormat = codec.Kind[struct{}]{Name: "posting", Version: 1}

// postingKey returns the key of a record's posting, or the zero key if it is to have none.
func (s Store) postingKey(id recordID, r record) (store.Key, error) {
	row, err := rowOf(id, r)
	if err != nil || r.JSON == nil {
		return store.Key{}, err
	}
	var shelf string
	if shelfOf := s.RulesOf(id.kind).Shelf; shelfOf != nil {
		shelf = shelfOf(r.JSON)
	}
	return store.Key{Partition: s.postingPartition(id.branch, id.kind, shelf), Sort: store.Join(timeStamp(time.UnixMilli(row.Occurred)), id.localID)}, nil
}

func (s Store) postingPartition(branch Branch, kind Kind, shelf string) string {
	rules := s.RulesOf(kind)
	if rules.Shelf == nil {
		return store.Join(rules.Postings, branch.Account, branch.Name)
	}
	return store.Join(rules.Postings, branch.Account, branch.Name, shelf)
}

// parsePostingKey names a posting's record. It returns false for the key of any other sort of item.
func (s Store) parsePostingKey(key store.Key) (recordID, bool) {
	partition, sort := store.Split(key.Partition), store.Split(key.Sort)
	kind, ok := s.kindWith(partition[0], postingsPrefix, func(r Rules) string { return r.Postings })
	if !ok || len(partition) < 3 || len(sort) != 2 {
		return recordID{}, false
	}
	return recordID{Branch{partition[1], partition[2]}, kind, sort[1]}, true
}

// timeStamp spells a time so that keys sort by it: in milliseconds since the earliest that a record can have.
func timeStamp(t time.Time) string {
	return fmt.Sprintf("%015d", max(0, t.UnixMilli()-event.MinMillis))
}
