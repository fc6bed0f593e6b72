package sim

import (
	"bytes"
	"context"
	"errors"

	"github.com/counterfoil/counterfoil/shared/store"
)

// archive is a store.Archive that fails, and sometimes lies.
type archive struct{ *cloud }

// Put may keep half of a new object and report success, which only reading it back finds.
func (a archive) Put(ctx context.Context, name string, data []byte) error {
	if err := a.call(ctx, "archive put", store.Key{Partition: name}); err != nil {
		return err
	}
	if invocationOf(ctx) == nil || !a.strikes(archiveFailing) {
		return a.storageOf(ctx).archive.Put(sound, name, data)
	}
	e := a.active[archiveFailing]
	if _, err := a.storageOf(ctx).archive.Get(sound, name); errors.Is(err, store.ErrNoObject) && e.chance(0.5) {
		a.meet(shortArchiveWrite)
		return a.storageOf(ctx).archive.Put(sound, name, data[:len(data)/2])
	}
	data = bytes.Clone(data)
	return a.timeOut(ctx, e, func() error { return a.storageOf(ctx).archive.Put(sound, name, data) })
}

func (a archive) Get(ctx context.Context, name string) ([]byte, error) {
	if err := a.call(ctx, "archive get", store.Key{Partition: name}); err != nil {
		return nil, err
	}
	return a.storageOf(ctx).archive.Get(sound, name)
}

func (a archive) List(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	if err := a.call(ctx, "archive list", store.Key{Partition: prefix}); err != nil {
		return nil, err
	}
	return a.storageOf(ctx).archive.List(sound, prefix, after, limit)
}

func (a archive) Delete(ctx context.Context, name string) error {
	if err := a.call(ctx, "archive delete", store.Key{Partition: name}); err != nil {
		return err
	}
	remove := func() error { return a.storageOf(ctx).archive.Delete(sound, name) }
	if invocationOf(ctx) != nil && a.strikes(archiveFailing) {
		return a.timeOut(ctx, a.active[archiveFailing], remove)
	}
	return remove()
}
