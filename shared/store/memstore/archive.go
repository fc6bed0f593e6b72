package memstore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/limits"
)

// Archive is a store.Archive.
type Archive struct {
	mu      sync.Mutex
	objects map[string][]byte
	names   []string // Sorted.
}

// NewArchive returns an empty archive.
func NewArchive() *Archive { return &Archive{objects: map[string][]byte{}} }

// Put implements store.Archive.
func (a *Archive) Put(ctx context.Context, name string, data []byte) error {
	if err := cmp.Or(ctx.Err(), limits.Name(name)); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if i, held := slices.BinarySearch(a.names, name); !held {
		a.names = slices.Insert(a.names, i, name)
	}
	a.objects[name] = bytes.Clone(data)
	return nil
}

// Get implements store.Archive.
func (a *Archive) Get(ctx context.Context, name string) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	data, held := a.objects[name]
	if !held {
		return nil, fmt.Errorf("get %q: %w", name, store.ErrNoObject)
	}
	return bytes.Clone(data), ctx.Err()
}

// List implements store.Archive.
func (a *Archive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	first, _ := slices.BinarySearch(a.names, max(prefix, after+"\x00"))
	end := first
	for end < len(a.names) && strings.HasPrefix(a.names[end], prefix) && (limit == 0 || end-first < limit) {
		end++
	}
	return slices.Clone(a.names[first:end]), ctx.Err()
}

// Delete implements store.Archive.
func (a *Archive) Delete(ctx context.Context, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if i, held := slices.BinarySearch(a.names, name); held {
		a.names = slices.Delete(a.names, i, i+1)
	}
	delete(a.objects, name)
	return nil
}
