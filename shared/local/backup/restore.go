package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
)

// Restore puts a backup in place of a data folder.
type Restore struct {
	File     string
	Dir      datadir.Dir
	Progress Progress
	// Prepare works on the unpacked folder before it gets its name. old is empty if there is no folder yet.
	Prepare func(unpacked, old datadir.Dir) error
}

// Restored is what a Restore came to.
type Restored struct {
	Manifest
	Kept datadir.Dir // Where the folder that was replaced is now, if there was one.
}

// Run unpacks the backup beside the folder, and then swaps the two. After an error nothing has changed.
func (r Restore) Run(ctx context.Context) (done Restored, err error) {
	file, err := os.Open(r.File)
	if err != nil {
		return done, err
	}
	defer file.Close()
	if err := r.Dir.CheckUser(); err != nil {
		return done, err
	}
	target, old, err := locate(r.Dir)
	if err != nil {
		return done, err
	}
	release := func() error { return nil }
	if old != "" {
		if release, err = old.Take(); err != nil {
			return done, err
		}
		defer func() { _ = release() }() // It ends with the process anyway.
	}
	unpacked, err := os.MkdirTemp(filepath.Dir(target), filepath.Base(target)+".restoring-")
	if err != nil {
		return done, fmt.Errorf("a backup is unpacked beside the data folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(unpacked) }() // It is gone already if it was renamed.
	if done.Manifest, err = unpack(ctx, file, datadir.Dir(unpacked), r.Progress); err != nil {
		return done, fmt.Errorf("unpack %s: %w", r.File, err)
	}
	if err := r.Prepare(datadir.Dir(unpacked), old); err != nil {
		return done, err
	}
	if old != "" {
		done.Kept = datadir.Dir(target + ".replaced-" + time.Now().UTC().Format("20060102T150405.000Z"))
	}
	if runtime.GOOS == "windows" { // It cannot rename a folder in which a file is open.
		_ = release()
	}
	return done, swap(unpacked, target, string(done.Kept))
}

// locate returns the real path of a data folder, and the same again if something is there.
func locate(dir datadir.Dir) (target string, old datadir.Dir, err error) {
	if target, err = filepath.Abs(string(dir)); err != nil {
		return "", "", err
	}
	resolved, err := filepath.EvalSymlinks(target)
	if errors.Is(err, fs.ErrNotExist) {
		return target, "", embedded.MakeFolder(filepath.Dir(target))
	}
	if err == nil {
		err = datadir.Dir(resolved).CheckReplaceable()
	}
	return resolved, datadir.Dir(resolved), err
}

// swap gives the unpacked folder the target's name. Unless kept is empty, the target first gets that one.
func swap(unpacked, target, kept string) error {
	if kept != "" {
		if err := os.Rename(target, kept); err != nil {
			return fmt.Errorf("%w; if that is a mount point, keep the data in a folder inside it", err)
		}
	}
	if err := os.Rename(unpacked, target); err != nil {
		if kept != "" {
			err = errors.Join(err, os.Rename(kept, target))
		}
		return err
	}
	return embedded.SyncFolder(filepath.Dir(target))
}
