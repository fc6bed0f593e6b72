// Package backup copies the data folder of `counterfoil serve` into one file, and back.
//
// The file is a tar archive in Zstandard, whose checksum covers all of it. Its
// first entry is the Manifest, and the others are the folder's files.
package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
)

const (
	formatVersion = 1
	manifestName  = "counterfoil-backup.json"
	windowBytes   = 1 << 20 // It bounds the memory of both writing and reading.
)

// Manifest describes a backup.
type Manifest struct {
	Version int       `json:"version"`
	TakenAt time.Time `json:"takenAt"`
	Bytes   int64     `json:"bytes"` // About how much its files hold.
}

// Progress is told how many bytes of the folder's files have been copied, and of how many.
type Progress func(done, total int64)

// counter reports what is written to it, and fails once its context has ended.
type counter struct {
	stopped     func() error
	progress    Progress
	done, total int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.progress(c.done, c.total)
	return len(p), c.stopped()
}

// Write backs a folder up while others use it. The file is private, and gets its name once it is whole.
//
// The table is copied as it stood at one moment. No archive object is deleted from
// then on, so all that the copy names are there. Later objects do no harm.
func Write(ctx context.Context, dir datadir.Dir, path string, progress Progress) (m Manifest, err error) {
	if err := cmp.Or(dir.Check(), checkTarget(dir, path)); err != nil {
		return m, err
	}
	leave, err := dir.Share()
	if err != nil {
		return m, err
	}
	defer func() { err = cmp.Or(err, leave()) }()
	release, err := embedded.NewArchive(dir.ArchivePath()).HoldObjects(ctx)
	if err != nil {
		return m, err
	}
	defer func() { err = cmp.Or(err, release()) }()

	m = Manifest{Version: formatVersion}
	err = eachFile(dir, "", func(_ string, info fs.FileInfo) error {
		m.Bytes += info.Size()
		return ctx.Err()
	})
	if err != nil {
		return m, err
	}
	m.TakenAt = time.Now().UTC().Truncate(time.Millisecond)
	table, err := embedded.OpenSnapshot(ctx, dir.TablePath())
	if err != nil {
		return m, err
	}
	defer table.Close()
	m.Bytes += table.Bytes
	return m, embedded.StreamFile(path, func(file io.Writer) error {
		// One core is left to compress on, so that uploads keep the others.
		packed, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(windowBytes))
		if err != nil {
			return err
		}
		w := writer{tar.NewWriter(packed), &counter{stopped: ctx.Err, progress: progress, total: m.Bytes}, m, dir}
		return cmp.Or(w.addAll(ctx, table), w.entries.Close(), packed.Close())
	})
}

// checkTarget refuses a path that a backup must not take.
func checkTarget(dir datadir.Dir, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a folder or a device; give the name of a file", path)
	}
	data, dataErr := os.Stat(string(dir))
	folder, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err = cmp.Or(dataErr, err); err != nil {
		return fmt.Errorf("find the folder of %s: %w", path, err)
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, data) {
			return fmt.Errorf("%s is inside the data folder, and would be lost with it; choose another place", path)
		}
	}
	return nil
}

type writer struct {
	entries  *tar.Writer
	counter  *counter
	manifest Manifest
	dir      datadir.Dir
}

func (w writer) addAll(ctx context.Context, table *embedded.Snapshot) error {
	manifest, err := json.Marshal(w.manifest)
	if err = cmp.Or(err, w.begin(manifestName, int64(len(manifest)))); err != nil {
		return err
	}
	_, err = w.entries.Write(manifest)
	if err = cmp.Or(err, w.begin(tableName(w.dir), table.Bytes)); err != nil {
		return err
	}
	if err := cmp.Or(table.Copy(ctx, io.MultiWriter(w.entries, w.counter)), table.Close()); err != nil {
		return fmt.Errorf("copy the table: %w", err)
	}
	return eachFile(w.dir, "", func(name string, _ fs.FileInfo) error { return w.addFile(name) })
}

func (w writer) begin(name string, size int64) error {
	return w.entries.WriteHeader(&tar.Header{Name: filepath.ToSlash(name), Size: size, Mode: 0o600, ModTime: w.manifest.TakenAt})
}

func (w writer) addFile(name string) error {
	file, err := os.Open(filepath.Join(string(w.dir), name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat() // Of what was opened: the name may since have been given to a newer file.
	if err == nil {
		err = w.begin(name, info.Size())
	}
	if err == nil {
		_, err = io.CopyN(io.MultiWriter(w.entries, w.counter), file, info.Size())
	}
	return err
}

func tableName(dir datadir.Dir) string { return filepath.Base(dir.TablePath()) }

// eachFile visits the files in and under one of dir's folders, but not the table's,
// the locks or unfinished writes. It follows links, since the archive may be on another disk.
func eachFile(dir datadir.Dir, folder string, visit func(name string, info fs.FileInfo) error) error {
	entries, err := os.ReadDir(filepath.Join(string(dir), folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		if strings.HasPrefix(name, tableName(dir)) || strings.HasSuffix(name, embedded.LockSuffix) || embedded.IsUnfinished(name) || name == "lost+found" {
			continue
		}
		switch info, statErr := os.Stat(filepath.Join(string(dir), name)); {
		case errors.Is(statErr, fs.ErrNotExist) && entry.Type().IsRegular(): // A setting's file that has just been removed.
		case statErr != nil:
			err = statErr
		case info.IsDir():
			err = eachFile(dir, name, visit)
		case info.Mode().IsRegular():
			err = visit(name, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
