package datadir

import (
	"fmt"
	"os"
	"path/filepath"
)

const root = 0

// CheckUser refuses root in another user's folder. New files are private, so that
// user's server could not read them. Anybody else is refused by the system.
// A folder that is not there yet belongs to whoever owns the one above it.
func (d Dir) CheckUser() error { return d.checkUser(os.Geteuid()) }

func (d Dir) checkUser(user int) error {
	path := d.TablePath()
	owner, known := ownerOf(path)
	for ; !known && path != filepath.Dir(path); owner, known = ownerOf(path) {
		path = filepath.Dir(path)
	}
	if known && user == root && owner != root {
		return fmt.Errorf("%s belongs to user %d, whose server could not read what root writes there; run this as that user, with: sudo -u '#%[2]d'", path, owner)
	}
	return nil
}
