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
	Run     store.Run
	Arrived time.Time // Of its first event.
}

// ReadOrigin reads the start of an object, which may have been cut short. It
// returns the zero Origin if too little is there, and then no payload is either.
func ReadOrigin(ctx context.Context, archive store.Archive, name string) (Origin, error) {
	const maxHeadBytes = 4 << 10 // Of a line, before its payload.
	data, err := archive.Get(ctx, name)
	if err != nil {
		return Origin{}, err
	}
	var head []byte
	if zip, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		head, _ = io.ReadAll(io.LimitReader(zip, maxHeadBytes)) // What could be read is enough.
	}
	head, _, _ = bytes.Cut(head, []byte("\n"))
	// A quote inside a JSON string is escaped, so this can match only the line's own field.
	if before, _, found := bytes.Cut(head, []byte(`,"payload":`)); found {
		head = append(before, '}')
	}
	var first line
	_ = json.Unmarshal(head, &first) // A head that is not whole leaves it empty.
	arrived, _ := time.Parse(time.RFC3339, first.ReceivedAt)
	return Origin{store.Run{Account: first.Account, ID: first.RunID}, arrived}, nil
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
