package decision

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// A series is the decisions about one subject that people can change, such as a block.
// Each is an object of its own in the subject's folder, named by its time, and the last
// one stands. They cannot share a name: a write that timed out may land after a later one.
// Only the clock can order such a write, so that holds while the clock is not set back.

// tidyTimeout bounds the wait to delete replaced decisions, which a backup can hold up.
const tidyTimeout = time.Second

// NameInSeries returns the name of a subject's decision that was kept at a time in milliseconds.
func (f Format[T]) NameInSeries(subject string, at int64) string {
	return nameIn(f.Prefix+subject, at)
}

func nameIn(folder string, at int64) string { return fmt.Sprintf("%s/%015d.json", folder, at) }

func timeIn(name string) int64 {
	at, _ := strconv.ParseInt(strings.TrimSuffix(path.Base(name), ".json"), 10, 63) // listSeries leaves out any other name.
	return at
}

// Append keeps what dated returns as the last of its series. The time that it
// gives to dated is now, or later if the clock is behind the series.
func (f Format[T]) Append(ctx context.Context, archive store.Archive, now time.Time, dated func(at int64) T) (d T, err error) {
	names, err := f.listSeries(ctx, archive, dated(0).Name())
	if err != nil {
		return d, err
	}
	at := max(now.UnixMilli(), 0)
	if len(names) > 0 {
		at = max(at, timeIn(names[len(names)-1])+1)
	}
	d = dated(at)
	return d, f.Keep(ctx, archive, d)
}

// ReadLast returns the decision that stands in the series that a name is in.
func (f Format[T]) ReadLast(ctx context.Context, archive store.Archive, name string) (T, error) {
	d, _, err := f.readLast(ctx, archive, name)
	return d, err
}

// ReadIfStanding is Read, but returns store.ErrNoObject for a decision that a later one of its series has replaced.
func (f Format[T]) ReadIfStanding(ctx context.Context, archive store.Archive, name string) (none T, err error) {
	if !f.InSeries {
		return f.Read(ctx, archive, name)
	}
	d, last, err := f.readLast(ctx, archive, name)
	if last != "" && last != name {
		return none, store.ErrNoObject
	}
	return d, err
}

// readLast also returns the name that it read. It passes over a listed one whose write never ended.
func (f Format[T]) readLast(ctx context.Context, archive store.Archive, name string) (d T, last string, err error) {
	names, err := f.listSeries(ctx, archive, name)
	if err != nil {
		return d, "", err
	}
	for _, last := range slices.Backward(names) {
		if d, err = f.Read(ctx, archive, last); !errors.Is(err, store.ErrNoObject) {
			return d, last, err
		}
	}
	return d, "", store.ErrNoObject
}

// deleteEarlier removes the decisions that one has replaced, since they may hold notes.
// Any that it fails to remove count for nothing, and go with the next decision.
func (f Format[T]) deleteEarlier(ctx context.Context, archive store.Archive, name string) {
	ctx, cancel := context.WithTimeout(ctx, tidyTimeout)
	defer cancel()
	names, _ := f.listSeries(ctx, archive, name)
	for _, earlier := range names {
		if earlier >= name || archive.Delete(ctx, earlier) != nil {
			return
		}
	}
}

// listSeries returns the names in the series that a name is in, oldest first.
func (f Format[T]) listSeries(ctx context.Context, archive store.Archive, name string) ([]string, error) {
	folder := path.Dir(name)
	names, err := archive.List(ctx, folder+"/", "", 0)
	if err != nil {
		return nil, fmt.Errorf("list the records of %s: %w", f.Noun, err)
	}
	return slices.DeleteFunc(names, func(other string) bool { return other != nameIn(folder, timeIn(other)) }), nil
}
