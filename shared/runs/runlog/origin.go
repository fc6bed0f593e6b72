package runlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Origin is whose events an archive object holds.
type Origin struct {
	Run store.Run
	// First and Last are the arrivals of its first and last events.
	First, Last time.Time
}

// ReadOrigin reads an object, which may have been cut short. It returns the zero
// Origin if too little is there, and then no payload is either.
func ReadOrigin(ctx context.Context, archive store.Archive, name string) (origin Origin, err error) {
	data, err := archive.Get(ctx, name)
	if err != nil {
		return origin, err
	}
	var text []byte
	if zip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		text, _ = io.ReadAll(zip) // What could be read is enough.
	}
	for head := range bytes.Lines(text) {
		// A quote inside a JSON string is escaped, so this can match only the line's own field.
		if before, _, found := bytes.Cut(head, []byte(`,"payload":`)); found {
			head = append(bytes.Clone(before), '}')
		}
		var l line
		if json.Unmarshal(head, &l) != nil {
			break
		}
		origin.Run = store.Run{Account: l.Account, ID: l.RunID}
		if origin.Last, _ = time.Parse(time.RFC3339, l.ReceivedAt); origin.First.IsZero() {
			origin.First = origin.Last
		}
	}
	return origin, nil
}

// Knows reports whether the run's log leads an erasure or an expiry to the object of that name.
func (r *Reader) Knows(ctx context.Context, name string) (bool, error) {
	_, numbers, _ := strings.Cut(path.Base(name), "-")
	last, ok := LastSlotIn(numbers, "")
	if !ok {
		return false, nil
	}
	slot, err := r.Slot(ctx, last)
	if errors.Is(err, store.ErrDamaged) {
		return false, nil // It has no such slot.
	}
	return err == nil && slot.Place != Dropped && strings.HasPrefix(name, ObjectPrefix(slot)), err
}
