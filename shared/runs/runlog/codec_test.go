package runlog

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func sampleSlots() []Slot {
	events := []event.Event{
		{ID: uuid.UUID{1}, Seq: wire.MaxSeq, Type: wire.RunFinished, Outcome: wire.Cancelled, Millis: event.MaxMillis},
		{ID: uuid.UUID{2}, Type: "Étape", Millis: event.MinMillis},
	}
	at := time.UnixMilli(1772332200000)
	return []Slot{
		{Arrived: at, Events: events, packed: pack([]event.Event{{Payload: []byte(`{"a":"\n"}`)}, {}})},
		{Arrived: at, Events: events, Place: Archived, Object: Object{3, 9, [8]byte{7}}},
		{Arrived: at, Events: []event.Event{}, Place: Dropped, Drop: Drop{Erased: true}},
		{Arrived: at, Events: []event.Event{}, Place: Dropped, Drop: Drop{Before: 4}},
	}
}

func TestSlotsComeBackAsWritten(t *testing.T) {
	for _, slot := range sampleSlots() {
		if got, err := decode(slot.encode()); err != nil || !reflect.DeepEqual(got, slot) {
			t.Errorf("%+v came back as %+v, %v", slot, got, err)
		}
	}
}

func TestAnyChangedByteOrKeyIsNoticed(t *testing.T) {
	slot := sampleSlots()[0]
	slot.Run = store.Run{Account: "a", ID: "r"}
	item := slot.item("rev", store.Key{})
	for i := range item.Body {
		item.Body[i] ^= 0x10
		if _, err := decodeItem(item); !store.Unreadable(err) {
			t.Errorf("a change at byte %d gave %v", i, err)
		}
		item.Body[i] ^= 0x10
	}
	item.Key = slotKey(slot.Run, 1)
	if _, err := decodeItem(item); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("a slot under another key gave %v", err)
	}
}

func FuzzSlot(f *testing.F) {
	for _, slot := range sampleSlots() {
		f.Add(slot.encode())
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		slot, err := decode(content)
		if err != nil {
			if !errors.Is(err, store.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		if again, err := decode(slot.encode()); err != nil || !reflect.DeepEqual(again, slot) {
			t.Fatalf("%+v came back as %+v, %v", slot, again, err)
		}
		if err := unpack(slot.packed, slot.Events); err != nil && !errors.Is(err, store.ErrDamaged) {
			t.Fatal(err)
		}
	})
}
