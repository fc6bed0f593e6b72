package decision

import (
	"context"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

type note struct{ ID string }

func (n note) Name() string     { return "notes/" + n.ID }
func (note) Replaces(note) bool { return false }

// racedArchive cuts the first write short. Once that has been read back, other runs.
type racedArchive struct {
	store.Archive
	other func()
}

func (a *racedArchive) Put(ctx context.Context, name string, data []byte) error {
	if a.other != nil {
		data = data[:len(data)/2]
	}
	return a.Archive.Put(ctx, name, data)
}

func (a *racedArchive) Get(ctx context.Context, name string) ([]byte, error) {
	data, err := a.Archive.Get(ctx, name)
	if other := a.other; other != nil {
		a.other = nil
		other()
	}
	return data, err
}

func TestAWriteThatIsCutShortTakesNoWholeCopyAway(t *testing.T) {
	notes, kept := Format[note]{Noun: "a note", Prefix: "notes/", Version: 1}, note{"1"}
	archive := &racedArchive{Archive: memstore.NewArchive()}
	archive.other = func() {
		if err := notes.Keep(t.Context(), archive, kept); err != nil {
			t.Error(err)
		}
	}
	if err := notes.Keep(t.Context(), archive, kept); err != nil {
		t.Error(err)
	}
	if got, err := notes.Read(t.Context(), archive, kept.Name()); got != kept || err != nil {
		t.Errorf("the archive has %v, %v", got, err)
	}
}
