package export

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
)

// The size at which a file is cut. It bounds what one void makes a run read and write again.
const (
	defaultFileRows = 50_000
	maxFileBytes    = 64 << 20 // Of the rows' JSON.
)

// Folder is a folder of files that follows the service. Each file holds one window of arrivals.
type Folder struct {
	Table    // Its Since and Until are not used.
	Dir      string
	FileRows int // Zero is the default.
}

// FolderTotals is what one update of a Folder came to.
type FolderTotals struct {
	Rows    int `json:"rows"` // In the whole folder.
	Files   int `json:"files"`
	Written int `json:"written"` // Files that are new or have changed.
	Removed int `json:"removed"`
	Read    int `json:"read"` // Rows that were read from the service.
}

// update is one run on a Folder.
type update struct {
	Folder
	state  *folderState
	layout layout
	spool  *spool
	read   Totals
	totals FolderTotals
}

// Update brings the folder in step with the service. It reads the windows that were not
// settled at the last run, and those that have changed since. It may be cut off anywhere.
func (f Folder) Update(ctx context.Context) (_ FolderTotals, err error) {
	if err := os.MkdirAll(f.Dir, os.ModePerm); err != nil { //nolint:gosec // As mkdir would: a query engine may be another user.
		return FolderTotals{}, err
	}
	lock := embedded.Lock(filepath.Join(f.Dir, ownPrefix))
	if locked, err := lock.TryLock(); !locked {
		return FolderTotals{}, cmp.Or(err, fmt.Errorf("another export is writing to %s", f.Dir))
	}
	defer func() { err = cmp.Or(err, lock.Unlock()) }()
	f.FileRows = cmp.Or(f.FileRows, defaultFileRows)
	u := &update{Folder: f}
	now, err := u.plan(ctx)
	if err != nil {
		return u.totals, err
	}
	if u.spool, err = openSpool(ctx, filepath.Join(f.Dir, spoolName)); err != nil {
		return u.totals, err
	}
	defer u.spool.close()
	if err := u.fetch(ctx, now); err != nil {
		return u.totals, err
	}
	if err := u.writeStale(ctx); err != nil {
		return u.totals, err
	}
	return u.totals, cmp.Or(u.state.save(f.Dir), u.read.incomplete())
}

// plan marks the windows that may differ from the service, and returns where the service stood before that.
func (u *update) plan(ctx context.Context) (now changePage, err error) {
	if u.state, err = readState(u.Dir); err != nil {
		return now, err
	}
	s := u.state
	if now, err = u.changes(ctx, s.Settled, s.Mark, ""); err != nil {
		return now, err
	}
	wanted := contents{u.Format, u.Kind, now.Account, u.Branch}
	if s.Version > 0 && s.contents != wanted {
		return now, fmt.Errorf("%s holds %v, and not %v; give --into another folder", u.Dir, s.contents, wanted)
	}
	s.contents = wanted
	if u.layout, err = u.Table.layout(ctx); err != nil {
		return now, err
	}
	if err := s.compareWith(u.Dir); err != nil {
		return now, err
	}
	s.markStale(s.Settled, noEnd)
	for page := now; err == nil; page, err = u.changes(ctx, s.Settled, s.Mark, page.NextCursor) {
		if !page.Whole || !page.held() || page.Edition != s.Edition || page.Settled.UnixMilli() < s.Settled || !slices.Equal(s.Columns, u.layout.columns) {
			s.markStale(0, noEnd)
			break
		}
		for _, change := range page.Changes {
			s.markStale(change.From.UnixMilli(), change.Through.UnixMilli())
		}
		if page.NextCursor == "" {
			break
		}
	}
	return now, err
}

// fetch spools the rows of every stale window. Only then does the folder move on to now, with those windows still stale.
func (u *update) fetch(ctx context.Context, now changePage) error {
	s := u.state
	// The latest go first, since a RunStarted among them can make earlier windows stale.
	for stale, found := s.lastStale(noEnd); found; stale, found = s.lastStale(stale.since) {
		table := u.Table
		table.Since, table.Until = time.UnixMilli(stale.since), time.Time{}
		if stale.until != noEnd {
			table.Until = time.UnixMilli(stale.until)
		}
		if err := table.read(ctx, &u.read, u.take); err != nil {
			return err
		}
	}
	after, err := u.changes(ctx, 0, now.Mark, "")
	if err != nil {
		return err
	} else if !after.held() {
		return errors.New("the service was restored during the export; run it again")
	}
	s.Settled, s.Edition, s.Mark, s.Columns = now.Settled.UnixMilli(), now.Edition, after.Mark, u.layout.columns
	return s.save(u.Dir)
}

func (u *update) take(items []json.RawMessage) error {
	for _, item := range items {
		value, err := rawjson.Compact(item)
		if err != nil {
			return err
		}
		arrived, err := time.Parse(time.RFC3339, cmp.Or(textOf(value.Get("receivedAt")), textOf(value.Get("received_at"))))
		if err != nil {
			return fmt.Errorf("read a row's arrival: %w", err)
		}
		at := arrived.UnixMilli()
		if runSince, err := time.Parse(time.RFC3339, textOf(value.Get("runSince"))); err == nil && at >= u.state.Settled {
			u.state.markStale(runSince.UnixMilli(), at)
		}
		if err := u.spool.add(at, item); err != nil {
			return err
		}
	}
	return nil
}

// writeStale writes the stale windows in order. So a file has given up rows before the next one takes them.
func (u *update) writeStale(ctx context.Context) error {
	s := u.state
	var windows []window
	for i, w := range s.Windows {
		if !w.Stale {
			windows = append(windows, w)
			continue
		}
		pieces, err := u.spool.cut(ctx, s.spanOf(i), u.FileRows)
		if err != nil {
			return err
		}
		// A last file that is half full and settled is closed, so that new rows do not make it be read again.
		if end := &pieces[len(pieces)-1]; end.until == noEnd && 2*end.rows >= u.FileRows && end.last < s.Settled {
			end.until = s.Settled
			pieces = append(pieces, piece{span: span{s.Settled, noEnd}})
		}
		for _, p := range pieces {
			// It is not known which window lacks something that was damaged, so all are read again.
			w = window{Since: p.since, Rows: p.rows, Stale: u.read.Damaged > 0}
			if p.rows > 0 {
				w.Bytes, err = u.writeFile(ctx, p.span)
			} else if p.since > 0 {
				err = u.removeFile(p.since)
			}
			if err != nil {
				return err
			}
			windows = append(windows, w)
		}
	}
	s.Windows = windows
	return u.finish(ctx)
}

// finish counts the folder. If it has no rows it keeps one empty file, so that a query finds the columns.
func (u *update) finish(ctx context.Context) (err error) {
	u.totals.Read = u.read.Rows
	for _, w := range u.state.Windows {
		u.totals.Rows += w.Rows
		u.totals.Files += min(w.Rows, 1)
	}
	switch first := &u.state.Windows[0]; {
	case u.totals.Rows == 0:
		u.totals.Files = 1
		first.Bytes, err = u.writeFile(ctx, span{})
	case first.Rows == 0:
		first.Bytes, err = 0, u.removeFile(0)
	}
	return err
}

func (u *update) pathOf(since int64) string { return filepath.Join(u.Dir, u.state.fileName(since)) }

func (u *update) removeFile(since int64) error {
	if err := os.Remove(u.pathOf(since)); errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	u.totals.Removed++
	return embedded.SyncFolder(u.Dir)
}

var errUnchanged = errors.New("the file holds that already")

// writeFile writes a window's file, unless it would stay the same, and returns its size.
func (u *update) writeFile(ctx context.Context, of span) (int64, error) {
	path := u.pathOf(of.since)
	err := ToFile(path, func(out io.Writer) error {
		sum := sha256.New()
		err := u.spool.copyTo(ctx, u.layout.newFile(u.Format, io.MultiWriter(out, sum)), of)
		if err == nil && bytes.Equal(sum.Sum(nil), sumOf(path)) {
			return errUnchanged
		}
		return err
	})
	if err == nil {
		u.totals.Written++
		err = embedded.SyncFolder(u.Dir)
	}
	if err != nil && !errors.Is(err, errUnchanged) {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// sumOf returns a file's SHA-256, or nil if it cannot be read.
func sumOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return nil
	}
	return sum.Sum(nil)
}
