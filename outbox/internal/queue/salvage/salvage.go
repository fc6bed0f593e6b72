// Package salvage copies all that can be read of a damaged outbox into a new file.
package salvage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	sqlitelib "modernc.org/sqlite/lib"

	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/outbox/policy"
)

// ErrInUse refuses to salvage a file that something else has open.
var ErrInUse = errors.New("another program has the file open; stop it first")

// Result is what a salvage kept and lost, as outbox.Salvaged describes it.
type Result struct {
	DamagedCopy         string
	Kept, Garbled, Lost int
	LostRows            []LostRow
	DamagedTables       []string
	OwnerLost           bool
}

// LostRow is a row of which only the name is left, and perhaps the state.
type LostRow struct {
	ID, Kind, RunID string
	State           policy.State
}

// File replaces the outbox at path with a sound one, if it is damaged. It keeps
// the damaged one beside it, with the text that describe gives for the result.
func File(ctx context.Context, path string, now time.Time, describe func(Result) string) (Result, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Result{}, err
	}
	if _, err := os.Stat(path); err != nil {
		return Result{}, err
	}
	s := job{path: path, now: now, describe: describe}
	result, err := s.run(ctx)
	if err = errors.Join(err, s.close()); err == nil {
		queue.ClearDamageMark(path)
	}
	return result, err
}

// job is the salvage of one file.
type job struct {
	path     string
	now      time.Time
	describe func(Result) string
	// locked keeps every other connection out. It is nil if SQLite cannot open
	// the file at all, which keeps them out as well.
	locked *queue.File
	// damaged is the same file, for reading its bytes.
	damaged *os.File
}

func (s *job) run(ctx context.Context) (Result, error) {
	if err := s.lock(); err != nil {
		return Result{}, err
	}
	if s.locked != nil {
		if err := s.locked.Verify(`PRAGMA integrity_check(1)`); !errors.Is(err, queue.ErrDamaged) {
			return Result{}, err
		}
	}
	var err error
	if s.damaged, err = os.Open(s.path); err != nil {
		return Result{}, err
	}
	// Nothing touches the outbox until a sound file and a copy are both on disk.
	sound, err := os.CreateTemp(filepath.Dir(s.path), filepath.Base(s.path)+".salvage-")
	if err != nil {
		return Result{}, err
	}
	defer os.Remove(sound.Name())
	if err := sound.Close(); err != nil {
		return Result{}, err
	}
	var result Result
	if err := rebuild(ctx, s.damaged, sound.Name(), &result); err != nil {
		return Result{}, err
	}
	if result.DamagedCopy, err = s.keepCopy(); err != nil {
		return Result{}, fmt.Errorf("keep a copy of the damaged file: %w", err)
	}
	if err := os.WriteFile(result.DamagedCopy+".txt", []byte(s.describe(result)), 0o600); err != nil {
		return Result{}, err
	}
	if s.locked == nil {
		return result, s.replaceFile(sound.Name(), result.DamagedCopy)
	}
	return result, s.locked.ReplaceContent(sound.Name())
}

// lock takes the file for this job alone, and moves what the write-ahead log
// holds into it. Every open connection to an outbox holds a shared lock, so the
// exclusive one is refused even if the others are idle.
func (s *job) lock() error {
	db, err := queue.Connect(s.path)
	if err != nil {
		return err
	}
	err = db.Script(`PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;
		PRAGMA synchronous = FULL; PRAGMA fullfsync = 1; PRAGMA wal_checkpoint(TRUNCATE)`)
	if err == nil {
		_, err = db.ReadFormat()
	}
	if err == nil {
		s.locked = db
		return nil
	}
	closeErr := db.Close() // Closing also empties the log into the file.
	switch {
	case queue.SQLiteCode(err) == sqlitelib.SQLITE_BUSY:
		return ErrInUse
	case errors.Is(queue.NameDamage(err), queue.ErrDamaged):
		return closeErr
	}
	return err
}

// keepCopy copies the damaged file to a new name beside it, and returns that name.
func (s *job) keepCopy() (string, error) {
	pattern := filepath.Base(s.path) + ".damaged-" + s.now.UTC().Format("20060102") + "-"
	kept, err := os.CreateTemp(filepath.Dir(s.path), pattern)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(kept, s.damaged)
	if err = errors.Join(err, kept.Sync(), kept.Close()); err != nil {
		return "", errors.Join(err, os.Remove(kept.Name()))
	}
	return kept.Name(), nil
}

// replaceFile renames the sound file over one that SQLite cannot open. A log
// that is left must not be applied to the new file, so it goes with the copy.
func (s *job) replaceFile(sound, damagedCopy string) error {
	if err := s.close(); err != nil {
		return err
	}
	if err := os.Rename(s.path+"-wal", damagedCopy+"-wal"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(sound, s.path)
}

// close ends the connection first: closing any other handle on the file would
// drop the connection's lock.
func (s *job) close() (err error) {
	if s.locked != nil {
		err = s.locked.Close()
	}
	if s.damaged != nil {
		err = errors.Join(err, s.damaged.Close())
	}
	s.locked, s.damaged = nil, nil
	return err
}
