package embedded

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/storetest"
)

func TestArchiveConforms(t *testing.T) {
	storetest.Archive(t, func(t *testing.T) store.Archive { return NewArchive(filepath.Join(t.TempDir(), oddName)) })
}

func TestAWriteCutShortIsListedAndDeleted(t *testing.T) {
	root := t.TempDir()
	archive := NewArchive(root)
	// Stands for a process killed just before its rename.
	must(t, publish(archive.path("week/run"), writing([]byte("payload")), func(from, _ string) error { return os.Link(from, from+"X") }))

	if _, err := archive.Get(t.Context(), "week/run"); !errors.Is(err, store.ErrNoObject) {
		t.Errorf("get: %v", err)
	}
	if names, err := archive.List(t.Context(), "week/r", "", 0); err != nil || !slices.Equal(names, []string{"week/run"}) {
		t.Errorf("list: %q, %v", names, err)
	}
	must(t, archive.Delete(t.Context(), "week/run"))
	if left, err := os.ReadDir(filepath.Join(root, "week")); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestNamesCannotLeaveTheFolder(t *testing.T) {
	archive := NewArchive(filepath.Join(t.TempDir(), "archive"))
	for _, name := range []string{"../outside", "a/../../outside", `..\outside`} {
		_, getErr := archive.Get(t.Context(), name)
		_, listErr := archive.List(t.Context(), name, "", 0)
		errs := []error{archive.Put(t.Context(), name, nil), getErr, listErr, archive.Delete(t.Context(), name)}
		if slices.Contains(errs, nil) || errors.Is(getErr, store.ErrNoObject) {
			t.Errorf("%q: %v", name, errs)
		}
	}
}
