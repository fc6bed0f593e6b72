package datadir

import (
	"fmt"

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
