package queue

import (
	"errors"
	"fmt"
	"os"

	sqlitelib "modernc.org/sqlite/lib"
)

// ErrDamaged means that part of the file cannot be read.
var ErrDamaged = errors.New("the outbox file is damaged")

// damageMarkSuffix names an empty file beside the outbox, which tells other
// processes that one of them has met damage. The outbox itself may be past
// taking such a note.
const damageMarkSuffix = "-damaged"

// Check verifies the structure of every page, and records the verdict.
func (db *File) Check() error {
	if err := db.Verify(`PRAGMA quick_check(1)`); err != nil {
		return db.NoticeDamage(err)
	}
	db.corruption = nil
	ClearDamageMark(db.Path)
	return nil
}

// ClearDamageMark tells other processes that the file at path is sound.
func ClearDamageMark(path string) {
	_ = os.Remove(path + damageMarkSuffix) // A mark that stays costs only another check.
}

// Verify runs one of SQLite's checks.
func (db *File) Verify(pragma string) error {
	var verdict string
	if _, err := db.First(pragma, nil, &verdict); err != nil {
		return NameDamage(err)
	}
	if verdict != "ok" {
		return ErrDamaged
	}
	return nil
}

// Damage returns [ErrDamaged] if any process has met damage in the file. Another
// process's mark is checked first, since the file may have been replaced since.
func (db *File) Damage() error {
	if db.corruption != nil {
		return db.corruption
	}
	if _, err := os.Stat(db.Path + damageMarkSuffix); err == nil {
		return db.Check()
	}
	return nil
}

// NoticeDamage returns err, and remembers it if it shows that the file is damaged.
func (db *File) NoticeDamage(err error) error {
	err = NameDamage(err)
	if errors.Is(err, ErrDamaged) && db.corruption == nil {
		db.corruption = ErrDamaged
		_ = os.WriteFile(db.Path+damageMarkSuffix, nil, 0o600) // Without it, each process finds the damage for itself.
	}
	return err
}

// NameDamage makes SQLite's reports of a corrupt file match [ErrDamaged].
func NameDamage(err error) error {
	switch code := SQLiteCode(err); {
	case errors.Is(err, ErrDamaged):
		return err
	case code == sqlitelib.SQLITE_CORRUPT:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	case code == sqlitelib.SQLITE_NOTADB:
		return fmt.Errorf("%w, or is no outbox at all: %w", ErrDamaged, err)
	}
	return err
}
