package embedded

import (
	"database/sql"
	"errors"

	"modernc.org/sqlite"
)

// minFreeBytes is the room that the largest upload needs.
const minFreeBytes = 4 << 20

// Disk is the file system that a table is on.
type Disk struct{ FreeBytes, SizeBytes uint64 }

// Disk measures the table's file system. What is reserved for root does not count as free.
func (t *Table) Disk() (Disk, error) { return diskOf(t.folder) }

// CanStore is false while the disk is full, or the last commit has failed.
func (t *Table) CanStore() bool {
	disk, err := t.Disk()
	return !t.failing.Load() && (err != nil || disk.SizeBytes == 0 || disk.FreeBytes >= minFreeBytes)
}

// keepIndexFile keeps SQLite from deleting the -shm file and the emptied WAL when
// conn closes. It cannot read without them, and could not make them again on a full disk.
func keepIndexFile(conn *sql.Conn) error {
	return conn.Raw(func(driverConn any) error {
		control, ok := driverConn.(sqlite.FileControl)
		if !ok {
			return errors.New("the SQLite driver has no file controls")
		}
		_, err := control.FileControlPersistWAL("main", 1)
		return err
	})
}
