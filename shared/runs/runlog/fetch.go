package runlog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/klauspost/compress/gzip"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
)

// fetched is an archive object in memory.
type fetched struct {
	name  string
	lines map[int][]byte // By seq. A line is decoded only when its payload is wanted.
	err   error          // Set if the object is missing or unreadable, which a second read would not change.
}

// FetchedBytes is the size of the archive object that the reader holds in memory.
func (r *Reader) FetchedBytes() (n int) {
	for _, line := range r.fetched.lines {
		n += len(line)
	}
	return n
}

// fetch fills in the payloads of some events of an archived slot.
func (r *Reader) fetch(ctx context.Context, slot Slot, events []event.Event) error {
	if len(events) == 0 {
		return nil
	}
	name := slot.Object.name(slot)
	if name != r.fetched.name {
		data, err := r.Archive.Get(ctx, name)
		if err != nil && !errors.Is(err, store.ErrNoObject) {
			return err
		}
		r.fetched = fetched{name: name, err: err}
		if err == nil {
			r.fetched.lines, r.fetched.err = splitObject(data, slot.Object)
		}
	}
	err := r.fetched.err
	for i := 0; i < len(events) && err == nil; i++ {
		events[i].Payload, err = r.fetched.payload(events[i].Seq)
	}
	if err != nil {
		return fmt.Errorf("archive object %s: %w", name, err)
	}
	return nil
}

// splitObject returns an object's lines by seq.
func splitObject(data []byte, object Object) (map[int][]byte, error) {
	if objectSum(data) != object.Sum {
		return nil, fmt.Errorf("it fails its checksum: %w", store.ErrDamaged)
	}
	zip, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(zip)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", err, store.ErrDamaged)
	}
	lines := map[int][]byte{}
	for text := range bytes.Lines(data) {
		// One janitor wrote the whole object, so its first line has the version of all.
		if len(lines) == 0 {
			if _, err := decodeLine(text); err != nil {
				return nil, err
			}
		}
		// A quote inside a JSON string is escaped, so this can match only the line's own field.
		_, rest, _ := bytes.Cut(text, []byte(`"seq":`))
		digits, _, _ := bytes.Cut(rest, []byte(","))
		seq, err := strconv.Atoi(string(digits))
		if err != nil {
			return nil, fmt.Errorf("a line has no seq: %w", store.ErrDamaged)
		}
		lines[seq] = text
	}
	return lines, nil
}

func (f fetched) payload(seq int) (rawjson.Value, error) {
	text, ok := f.lines[seq]
	if !ok {
		return nil, fmt.Errorf("it lacks seq %d: %w", seq, store.ErrDamaged)
	}
	l, err := decodeLine(text)
	if err != nil || l.Payload == "" {
		return nil, err
	}
	return rawjson.Value(l.Payload), nil
}

func decodeLine(text []byte) (line, error) {
	var l line
	switch err := json.Unmarshal(text, &l); {
	case l.Version > objectVersion:
		return line{}, fmt.Errorf("format version %d: %w", l.Version, store.ErrNewerFormat)
	case err != nil:
		return line{}, fmt.Errorf("%w: %w", err, store.ErrDamaged)
	}
	return l, nil
}
