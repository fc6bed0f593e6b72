package runlog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/counterfoil/counterfoil/shared/row/event"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	objectVersion = 1
	// ObjectsPrefix begins the name of every object. Its week follows.
	ObjectsPrefix = "events/week="
)

// Object is an archive object: consecutive slots of one run and one week. Its
// name holds its checksum, so a slow janitor can never replace it with other content.
type Object struct {
	First, Last int
	Sum         [8]byte
}

// Week is the Monday, in UTC, of the week in which a slot arrived.
func Week(s Slot) string {
	day := s.Arrived.UTC()
	return day.AddDate(0, 0, -(int(day.Weekday())+6)%7).Format(time.DateOnly)
}

// ObjectPrefix begins the name of every object that may hold the slot. A week
// is spread over 256 folders, so that listing one run's objects stays cheap on disk.
func ObjectPrefix(s Slot) string {
	hash := runHash(s.Run)
	return fmt.Sprintf("%s%s/%x/%x-", ObjectsPrefix, Week(s), hash[:1], hash)
}

func (o Object) name(s Slot) string {
	return fmt.Sprintf("%s%07d-%07d-%x.jsonl.gz", ObjectPrefix(s), o.First, o.Last, o.Sum)
}

// LastSlotIn reads the last slot's number from an object's name.
func LastSlotIn(name, prefix string) (last int, ok bool) {
	var first int
	_, err := fmt.Sscanf(strings.TrimPrefix(name, prefix), "%d-%d-", &first, &last)
	return last, err == nil
}

// line is one event in an object. The payload is a string of JSON, because one
// repeated key or lone surrogate would stop a query engine reading the file.
type line struct {
	Version    int    `json:"v"`
	Account    string `json:"account"`
	RunID      string `json:"runId"`
	Slot       int    `json:"slot"`
	ID         string `json:"id"`
	Seq        int    `json:"seq"`
	Type       string `json:"type"`
	OccurredAt string `json:"occurredAt"`
	ReceivedAt string `json:"receivedAt"`
	Payload    string `json:"payload,omitempty"`
	Imported   bool   `json:"imported,omitempty"` // For those who query the archive. The service goes by the slot.
}

// A gzip writer's tables take about a megabyte, and most objects are tiny.
var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// Copy writes hot slots to the archive as one object. It proves nothing: call
// Verify for each slot before its payloads leave the table.
func (r *Reader) Copy(ctx context.Context, slots []Slot) (Object, error) {
	var data bytes.Buffer
	zip, _ := gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(zip)
	zip.Reset(&data)
	lines := json.NewEncoder(zip)
	lines.SetEscapeHTML(false)
	for _, slot := range slots {
		events, _, err := r.Load(ctx, slot)
		for _, e := range events {
			err = errors.Join(err, lines.Encode(line{
				objectVersion, r.Run.Account, r.Run.ID, slot.N, e.ID.String(), e.Seq, e.Type,
				event.FormatMillis(e.Millis), wire.FormatTime(slot.Arrived), string(e.Payload), e.Imported,
			}))
		}
		if err != nil {
			return Object{}, err
		}
	}
	if err := zip.Close(); err != nil {
		return Object{}, err
	}
	object := Object{First: slots[0].N, Last: slots[len(slots)-1].N, Sum: objectSum(data.Bytes())}
	if err := r.Archive.Put(ctx, object.name(slots[0]), data.Bytes()); err != nil {
		return Object{}, fmt.Errorf("archive slots %d to %d of %v: %w", object.First, object.Last, r.Run, err)
	}
	return object, nil
}

// Verify reads a hot slot's payloads back from an object, as every later reader will.
func (r *Reader) Verify(ctx context.Context, slot Slot, object Object) error {
	want, _, err := r.Load(ctx, slot)
	if err != nil {
		return err
	}
	slot.Place, slot.Object = Archived, object
	got, _, err := r.Load(ctx, slot)
	if err != nil {
		return err
	}
	for i := range want {
		if !bytes.Equal(got[i].Payload, want[i].Payload) {
			return fmt.Errorf("the archive's copy of seq %d of %v differs from the table's", want[i].Seq, r.Run)
		}
	}
	return nil
}

func objectSum(data []byte) [8]byte {
	sum := sha256.Sum256(data)
	return [8]byte(sum[:8])
}
