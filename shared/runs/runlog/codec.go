package runlog

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// DynamoDB bills a write by the kilobyte, so an event's header is packed by
// hand into about 20 bytes, 16 of them its id. docs/formats.md has the layout.

type kind struct {
	name    string
	outcome wire.Status
}

// kinds are stored by their position. Any other type is spelled out.
var kinds = []kind{
	{}, {name: wire.RunStarted}, {name: wire.NodeStarted}, {name: wire.NodeFinished}, {name: wire.NodeFailed},
	{wire.RunFinished, wire.Succeeded}, {wire.RunFinished, wire.Failed}, {wire.RunFinished, wire.Cancelled},
	{wire.RunFinished, wire.Finished},
}

// A slot is written in the lowest version that can hold it. Versions 1 and 2 have
// one layout, and 2 means that the events were imported. Version 3 says that in
// a first number, and adds the outcome "finished" and the drop of an account.
var (
	plainSlotFormat    = codec.Format{Name: "slot", Version: 1}
	importedSlotFormat = codec.Format{Name: "slot", Version: 2}
	slotFormat         = codec.Format{Name: "slot", Version: 3}
)

// Imported reports whether the slot's events were imported. They came in one request, so all were or none.
func (s Slot) Imported() bool { return len(s.Events) > 0 && s.Events[0].Imported }

// What stands in place of Drop.Before for an erasure.
const (
	erasedMark    = -1
	anonymousMark = -2
)

func (s Slot) item(rev store.Rev, index store.Key) store.Item {
	key, format, content := slotKey(s.Run, s.N), plainSlotFormat, s.encode()
	var imported int64
	if s.Imported() {
		format, imported = importedSlotFormat, 1
	}
	if s.Drop.Anonymous || slices.ContainsFunc(s.Events, func(e event.Event) bool { return e.Outcome == wire.Finished }) {
		format, content = slotFormat, append(appendInts(nil, imported), content...)
	}
	return store.Item{Key: key, Index: index, Rev: rev, Body: format.Wrap(key, content)}
}

func (s Slot) encode() []byte {
	drop := int64(s.Drop.Before)
	if s.Drop.Anonymous {
		drop = anonymousMark
	} else if s.Drop.Erased {
		drop = erasedMark
	}
	out := make([]byte, 0, 32+24*len(s.Events)+len(s.packed))
	out = appendInts(out, int64(s.Place), s.Arrived.UnixMilli(), drop, int64(len(s.Events)))
	var before event.Event
	for _, e := range s.Events {
		code := max(0, slices.Index(kinds, kind{e.Type, e.Outcome}))
		out = appendInts(append(out, e.ID[:]...), int64(e.Seq-before.Seq), e.Millis-before.Millis, int64(code))
		if code == 0 {
			out = append(appendInts(out, int64(len(e.Type))), e.Type...)
		}
		before = e
	}
	switch s.Place {
	case Hot:
		out = append(out, s.packed...)
	case Archived:
		out = append(appendInts(out, int64(s.Object.First), int64(s.Object.Last)), s.Object.Sum[:]...)
	case Dropped:
	}
	return out
}

func appendInts(out []byte, values ...int64) []byte {
	for _, v := range values {
		out = binary.AppendVarint(out, v)
	}
	return out
}

func decodeItem(item store.Item) (Slot, error) {
	run, n, _ := ParseKey(item.Key)
	content, err := slotFormat.Unwrap(item)
	imported := importedSlotFormat.Wrote(item)
	if slotFormat.Wrote(item) {
		in := input{rest: content}
		imported, content = in.int(0, 1) == 1, in.rest
		if in.bad {
			content = nil
		}
	}
	var s Slot
	if err == nil {
		s, err = decode(content)
	}
	if err != nil {
		return Slot{}, fmt.Errorf("read slot %d of %v: %w", n, run, err)
	}
	s.Run, s.N, s.Rev, s.index, s.storedBytes = run, n, item.Rev, item.Index, len(item.Body)
	for i := range s.Events {
		s.Events[i].Imported = imported
	}
	return s, nil
}

func decode(content []byte) (Slot, error) {
	const maxSlots = 9_999_999 // What a key's digits hold.
	in := input{rest: content}
	s := Slot{Place: Place(in.int(0, int64(Dropped))), Arrived: time.UnixMilli(in.int(0, event.MaxMillis))} //nolint:gosec // In range.
	drop := in.int(anonymousMark, maxSlots)
	s.Drop = Drop{Erased: drop < 0, Anonymous: drop == anonymousMark, Before: int(max(drop, 0))}
	s.Events = make([]event.Event, in.int(0, wire.MaxEntries))
	var seq, millis int64
	for i := range s.Events {
		e := &s.Events[i]
		copy(e.ID[:], in.bytes(len(e.ID)))
		seq += in.int(-seq, wire.MaxSeq-seq)
		millis += in.int(event.MinMillis-millis, event.MaxMillis-millis)
		k := kinds[in.int(0, int64(len(kinds)-1))]
		if k.name == "" {
			k.name = string(in.bytes(int(in.int(1, 256))))
		}
		e.Seq, e.Millis, e.Type, e.Outcome = int(seq), millis, k.name, k.outcome
	}
	switch s.Place {
	case Hot:
		s.packed = in.bytes(len(in.rest))
	case Archived:
		s.Object = Object{First: int(in.int(0, maxSlots)), Last: int(in.int(0, maxSlots))}
		copy(s.Object.Sum[:], in.bytes(len(s.Object.Sum)))
	case Dropped:
	}
	if in.bad || len(in.rest) > 0 {
		return Slot{}, fmt.Errorf("slot is malformed: %w", store.ErrDamaged)
	}
	return s, nil
}

// input reads zeros after its first fault, so that decode checks once, at the end.
type input struct {
	rest []byte
	bad  bool
}

func (in *input) int(least, most int64) int64 {
	v, n := binary.Varint(in.rest)
	if in.bad = in.bad || n <= 0 || v < least || v > most; in.bad {
		return 0
	}
	in.rest = in.rest[n:]
	return v
}

func (in *input) bytes(n int) []byte {
	if in.bad = in.bad || n > len(in.rest); in.bad {
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}
