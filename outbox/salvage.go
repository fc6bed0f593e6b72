package outbox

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
	"github.com/counterfoil/counterfoil/outbox/internal/salvage"
)

// ErrDamaged means that part of the file cannot be read, so rows may be
// neither sent nor counted. [Salvage] and [Outbox.Salvage] mend it.
var ErrDamaged = queue.ErrDamaged

// Check reads the whole file, and returns [ErrDamaged] if any of it is
// unsound. Other methods notice only the damage that lies in their way.
func (o *Outbox) Check(ctx context.Context) error {
	return o.read(ctx, (*database).Check)
}

// ErrInUse refuses to salvage a file that something else has open.
var ErrInUse = errors.New("another program has the file open; stop it first")

// Salvage copies all that can be read of the damaged outbox at path into a
// sound one at the same path, keeps the damaged one beside it, and says what
// was lost. A sound file is left as it is. While anything else has the file
// open, the error is [ErrInUse]; an open outbox has [Outbox.Salvage].
func Salvage(ctx context.Context, path string) (Salvaged, error) {
	result, err := salvageFile(ctx, path, time.Now())
	return result, wrap(err, "salvage %q", path)
}

// Salvage does what the function [Salvage] does, and carries on with the sound
// file. [Uploader.Run] returns when it meets damage, so call it again afterwards.
func (o *Outbox) Salvage(ctx context.Context) (result Salvaged, err error) {
	err = o.read(ctx, func(db *database) error {
		_ = db.Close() // It is closed already if an earlier salvage failed and could not open it again.
		var salvageErr error
		result, salvageErr = salvageFile(ctx, db.Path, o.now())
		reopened, err := queue.Open(db.Path, queue.Format{Version: queue.Version, IsImport: db.IsImport})
		if err == nil {
			db.File = reopened
		}
		return errors.Join(salvageErr, err)
	})
	return result, wrap(err, "salvage")
}

func salvageFile(ctx context.Context, path string, now time.Time) (Salvaged, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Salvaged{}, err
	}
	if _, err := os.Stat(path); err != nil {
		return Salvaged{}, err
	}
	s := salvageJob{path: path, now: now}
	result, err := s.run(ctx)
	if err = errors.Join(err, s.close()); err == nil {
		queue.ClearDamageMark(path)
	}
	return result, err
}

// salvageJob is the salvage of one file.
type salvageJob struct {
	path string
	now  time.Time
	// locked keeps every other connection out. It is nil if SQLite cannot open
	// the file at all, which keeps them out as well.
	locked *queue.File
	// damaged is the same file, for reading its bytes.
	damaged *os.File
}

func (s *salvageJob) run(ctx context.Context) (Salvaged, error) {
	if err := s.lock(); err != nil {
		return Salvaged{}, err
	}
	if s.locked != nil {
		if err := s.locked.Verify(`PRAGMA integrity_check(1)`); !errors.Is(err, ErrDamaged) {
			return Salvaged{}, err
		}
	}
	var err error
	if s.damaged, err = os.Open(s.path); err != nil {
		return Salvaged{}, err
	}
	// Nothing touches the outbox until a sound file and a copy are both on disk.
	sound, err := os.CreateTemp(filepath.Dir(s.path), filepath.Base(s.path)+".salvage-")
	if err != nil {
		return Salvaged{}, err
	}
	defer os.Remove(sound.Name())
	if err := sound.Close(); err != nil {
		return Salvaged{}, err
	}
	var result Salvaged
	if result.OwnerLost, err = salvage.Rebuild(ctx, s.damaged, sound.Name(), result.assess); err != nil {
		return Salvaged{}, err
	}
	if result.DamagedCopy, err = s.keepCopy(); err != nil {
		return Salvaged{}, fmt.Errorf("keep a copy of the damaged file: %w", err)
	}
	if err := os.WriteFile(result.DamagedCopy+".txt", []byte(result.String()), 0o600); err != nil {
		return Salvaged{}, err
	}
	if s.locked == nil {
		return result, s.replaceFile(sound.Name(), result.DamagedCopy)
	}
	return result, s.locked.ReplaceContent(sound.Name())
}

// lock takes the file for this job alone, and moves what the write-ahead log
// holds into it. Every open connection to an outbox holds a shared lock, so the
// exclusive one is refused even if the others are idle.
func (s *salvageJob) lock() error {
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
	case errors.Is(queue.NameDamage(err), ErrDamaged):
		return closeErr
	}
	return err
}

// keepCopy copies the damaged file to a new name beside it, and returns that name.
func (s *salvageJob) keepCopy() (string, error) {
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
func (s *salvageJob) replaceFile(sound, damagedCopy string) error {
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
func (s *salvageJob) close() (err error) {
	if s.locked != nil {
		err = s.locked.Close()
	}
	if s.damaged != nil {
		err = errors.Join(err, s.damaged.Close())
	}
	s.locked, s.damaged = nil, nil
	return err
}
