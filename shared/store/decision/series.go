package decision

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/store"
)

// A series is the decisions about one subject that people can change, such as a block.
// Each is an object of its own in the subject's folder, named by its time, and the last
// one stands. They cannot share a name: a write that timed out may land after a later one.

// NameInSeries returns the name of a subject's decision that was kept at a time in milliseconds.
func (f Format[T]) NameInSeries(subject string, at int64) string {
	return fmt.Sprintf("%s%s/%015d.json", f.Prefix, subject, at)
}

// Append keeps what dated returns as the last of its series. The time that it
// gives to dated is now, or later if the clock is behind the series.
func (f Format[T]) Append(ctx context.Context, archive store.Archive, now time.Time, dated func(at int64) T) (d T, err error) {
	_, lastAt, err := f.findLast(ctx, archive, dated(0).Name())
	if err != nil {
		return d, err
	}
	d = dated(max(now.UnixMilli(), lastAt+1))
	return d, f.Keep(ctx, archive, d)
}

// ReadLast returns the last decision of the series that a name is in.
func (f Format[T]) ReadLast(ctx context.Context, archive store.Archive, name string) (none T, err error) {
	last, _, err := f.findLast(ctx, archive, name)
	if err != nil {
		return none, err
	}
	return f.Read(ctx, archive, max(last, name))
}

// ReadIfStanding is Read, but returns store.ErrNoObject for a decision that a later one of its series has replaced.
func (f Format[T]) ReadIfStanding(ctx context.Context, archive store.Archive, name string) (none T, err error) {
	if f.InSeries {
		if last, _, err := f.findLast(ctx, archive, name); err != nil || last > name {
			return none, cmp.Or(err, store.ErrNoObject)
		}
	}
	return f.Read(ctx, archive, name)
}

// findLast returns the name and the time of the last decision in the series that a name is in, or zero values.
func (f Format[T]) findLast(ctx context.Context, archive store.Archive, name string) (last string, at int64, err error) {
	names, err := archive.List(ctx, path.Dir(name)+"/", "", 0)
	if err != nil {
		return "", 0, fmt.Errorf("list the records of %s: %w", f.Noun, err)
	}
	for _, name := range names {
		if n, err := strconv.ParseInt(strings.TrimSuffix(path.Base(name), ".json"), 10, 63); err == nil {
			last, at = name, n
		}
	}
	return last, at, nil
}
