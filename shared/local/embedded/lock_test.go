package embedded

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestNoObjectIsDeletedWhileABackupHoldsThem(t *testing.T) {
	archive := NewArchive(filepath.Join(t.TempDir(), "archive"))
	release, err := archive.HoldObjects(t.Context())
	if err = errors.Join(err, archive.Put(t.Context(), "a/b", []byte("x"))); err != nil {
		t.Fatal(err)
	}
	brief, cancel := context.WithTimeout(t.Context(), lockRetry)
	defer cancel()
	if err := archive.Delete(brief, "a/b"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a delete during the hold gave %v", err)
	}
	_, err = archive.Get(t.Context(), "a/b")
	if err = errors.Join(err, release(), archive.Delete(t.Context(), "a/b")); err != nil {
		t.Error(err)
	}
}
