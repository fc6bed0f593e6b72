package embedded

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// LockSuffix ends the name of every lock file. They are empty, and no part of a backup.
const LockSuffix = ".lock"

const lockRetry = 50 * time.Millisecond

// Lock returns a lock between processes, which ends with the process that holds it.
// Its file is readable by all, so that one made by root does not shut the service out.
func Lock(name string) *flock.Flock { return flock.New(name+LockSuffix, flock.SetPermissions(0o644)) }

// HoldObjects makes every process's Delete wait until release is called.
func (a *Archive) HoldObjects(ctx context.Context) (release func() error, err error) {
	lock := Lock(a.root)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("hold the archive's objects: %w", err)
	}
	return lock.Unlock, nil
}

// awaitLeaveToDelete waits for whoever holds the objects.
func (a *Archive) awaitLeaveToDelete(ctx context.Context) (release func() error, err error) {
	lock := Lock(a.root)
	if _, err := lock.TryRLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("wait for a backup of the archive to end: %w", err)
	}
	return lock.Unlock, nil
}
