package datadir

import (
	"fmt"
	"os"
	"slices"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
)

const inUse = "in-use"

// Share notes that this process uses the folder, which it makes if need be. Any number may.
func (d Dir) Share() (release func() error, err error) {
	if err := embedded.MakeFolder(string(d)); err != nil {
		return nil, err
	}
	lock := embedded.Lock(d.path(inUse))
	locked, err := lock.TryRLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s is being restored; try again when that has ended", d)
	}
	return lock.Unlock, err
}

// Take keeps every other process out of the folder, and fails if one is using it.
func (d Dir) Take() (release func() error, err error) {
	lock := embedded.Lock(d.path(inUse))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s is in use by `counterfoil serve` or another command; stop that first", d)
	}
	return lock.Unlock, err
}

// CheckReplaceable fails unless the folder is empty, or holds some of a service's
// files. A mistyped path must not move somebody's other files away.
func (d Dir) CheckReplaceable() error {
	entries, err := os.ReadDir(string(d))
	own := []string{d.TablePath(), d.ArchivePath(), d.secretPath(), d.historyPath(), d.retentionPath(), d.path(inUse + embedded.LockSuffix)}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(own, d.path(e.Name())) }) {
		return fmt.Errorf("%s holds other files than a service's; --data must name the data folder itself, or a new one", d)
	}
	return err
}
