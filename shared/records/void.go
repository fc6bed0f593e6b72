package records

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const maxNoteChars = 1000

// Void is the owner's decision that a record does not count.
type Void struct {
	By   string
	Note string
	At   time.Time // The store sets it. It is zero for an old void that has none.
}

// MarshalJSON gives the value of a record's "voided" field.
func (v Void) MarshalJSON() ([]byte, error) {
	at := ""
	if !v.At.IsZero() {
		at = wire.FormatTime(v.At)
	}
	return json.Marshal(struct {
		By   string `json:"by"`
		Note string `json:"note"`
		At   string `json:"at,omitempty"`
	}{v.By, v.Note, at})
}

// storedVoid is a Void within a stored record.
type storedVoid struct {
	By   string `cbor:"1,keyasint"`
	Note string `cbor:"2,keyasint"`
	At   int64  `cbor:"3,keyasint,omitempty"` // In milliseconds.
}

func (v *storedVoid) public() *Void {
	if v == nil {
		return nil
	}
	void := &Void{By: v.By, Note: v.Note}
	if v.At != 0 {
		void.At = time.UnixMilli(v.At)
	}
	return void
}

// VoidRecord takes a record out of the figures, and returns it. The first void
// stands: already is true if there was one, and the record then carries that one.
// An erased record is returned as it is.
func (s Store) VoidRecord(ctx context.Context, branch Branch, kind Kind, localID string, void Void) (r Record, already bool, err error) {
	if !ValidID(localID) {
		return r, false, apierr.BadRequest("local_id must be a string of 1 to %d characters", decode.MaxKeyChars)
	}
	if utf8.RuneCountInString(void.Note) > maxNoteChars || !utf8.ValidString(void.Note) {
		return r, false, apierr.BadRequest("note must be text of at most %d characters", maxNoteChars)
	}
	id := recordID{branch, kind, localID}
	held, err := s.readOne(ctx, id)
	if err != nil {
		return r, false, err
	}
	if already = held.Void != nil; !already && !held.erased() {
		kept := keptVoidOf(id, storedVoid{By: void.By, Note: void.Note, At: s.Now().UnixMilli()})
		if err := Voids.Keep(ctx, s.Archive, kept); err != nil {
			return r, false, err
		}
		if held, already, err = s.applyVoid(ctx, kept); err == nil && held.erased() {
			err = s.Archive.Delete(ctx, kept.Name()) // An erasure came in between, and may have missed the note.
		}
		if err != nil {
			return r, false, err
		}
	}
	return Record{LocalID: localID, JSON: held.JSON, Void: held.Void.public(), Arrived: time.UnixMicro(held.Arrived)}, already, nil
}

// readOne returns a record that has arrived, and can be read.
func (s Store) readOne(ctx context.Context, id recordID) (*heldRecord, error) {
	records, err := s.readRecords(ctx, []recordID{id})
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || records[0].Awaited {
		return nil, apierr.NotFound("branch %q has no %s %q", id.branch.Name, s.RulesOf(id.kind).Noun, id.localID)
	}
	return records[0], records[0].unreadable
}

// VoidAgain repeats a void after a restore. If the table lacks the record, the void waits for it.
func (s Store) VoidAgain(ctx context.Context, void KeptVoid) error {
	_, _, err := s.applyVoid(ctx, void)
	return err
}

// applyVoid voids a record unless it is void or erased, and returns it.
func (s Store) applyVoid(ctx context.Context, void KeptVoid) (held *heldRecord, already bool, err error) {
	result, err := s.amend(ctx, []recordID{void.id()}, amendment{
		evenIfAbsent: true,
		edit: func(h *heldRecord, _ *catalog.Catalog) bool {
			held, already = h, h.Void != nil
			if already || h.erased() {
				return false
			}
			h.Void = &storedVoid{By: void.By, Note: void.Note, At: void.At}
			return true
		},
		with: func(h *heldRecord) []store.Put { return s.voidNotices(h.id, h.record) },
	})
	return held, already, cmp.Or(err, errors.Join(result.failures()...))
}

// voidNotices returns the writes that announce a record's void, once both are there.
func (s Store) voidNotices(id recordID, r record) []store.Put {
	if r.Void == nil || r.Awaited {
		return nil
	}
	return s.notices(s.RulesOf(id.kind).Voided, id)
}
