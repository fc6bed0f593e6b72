package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/limits"
)

// Archive is a store.Archive in a folder, which it makes when first written to.
type Archive struct{ root string }

// NewArchive returns the archive in a folder.
func NewArchive(folder string) *Archive { return &Archive{filepath.Clean(folder)} }

func (a *Archive) path(name string) string { return filepath.Join(a.root, filepath.FromSlash(name)) }

// Put implements store.Archive.
func (a *Archive) Put(ctx context.Context, name string, data []byte) error {
	if err := cmp.Or(ctx.Err(), limits.Name(name)); err != nil {
		return err
	}
	return WriteFile(a.path(name), data)
}

// Get implements store.Archive.
func (a *Archive) Get(ctx context.Context, name string) ([]byte, error) {
	if err := cmp.Or(ctx.Err(), limits.Name(name)); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(a.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", a.path(name), store.ErrNoObject)
	}
	return data, err
}

// List implements store.Archive. It also names an object whose write was cut
// short, because that part holds payloads too, and erasure deletes what is listed.
func (a *Archive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	if err := limits.Name(prefix + "x"); err != nil {
		return nil, err
	}
	folder, _ := path.Split(prefix)
	l := listing{Archive: a, prefix: prefix, after: after, limit: limit}
	err := l.walk(ctx, folder)
	return l.names, err
}

// listing is one call of List.
type listing struct {
	*Archive
	prefix, after string
	limit         int
	names         []string
}

// walk adds the wanted objects in and under a folder, in order of their whole names.
func (l *listing) walk(ctx context.Context, folder string) error {
	entries, err := l.entries(ctx, folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = folder + finalName(entry.Name()); entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		isFolder := strings.HasSuffix(name, "/")
		switch {
		case err != nil || l.limit > 0 && len(l.names) == l.limit:
			return err
		case !strings.HasPrefix(name, l.prefix):
		case isFolder && (name > l.after || strings.HasPrefix(l.after, name)):
			err = l.walk(ctx, name)
		case !isFolder && name > l.after:
			l.names = append(l.names, name)
		}
	}
	return err
}

func (a *Archive) entries(ctx context.Context, folder string) ([]fs.DirEntry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(a.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Delete implements store.Archive.
func (a *Archive) Delete(ctx context.Context, name string) (err error) {
	if err := limits.Name(name); err != nil {
		return err
	}
	folder, base := path.Split(name)
	entries, err := a.entries(ctx, folder)
	if len(entries) == 0 {
		return err
	}
	release, err := a.awaitLeaveToDelete(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, release()) }()
	// Unfinished writes go first, so that none can take the name once that is removed.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), base+unfinished) {
			if err := removeIfThere(a.path(folder + entry.Name())); err != nil {
				return err
			}
		}
	}
	return cmp.Or(removeIfThere(a.path(name)), SyncFolder(a.path(folder)))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
