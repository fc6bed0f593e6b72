package datadir

import (
	"fmt"
	"os"
)

const root = 0

// CheckUser refuses root in another user's folder. New files are private, so that
// user's server could not read them. Anybody else is refused by the system.
func (d Dir) CheckUser() error { return d.checkUser(os.Geteuid()) }

func (d Dir) checkUser(user int) error {
	if owner, known := ownerOf(d.TablePath()); known && user == root && owner != root {
		return fmt.Errorf("%s belongs to user %d, whose server could not read what root writes there; run this as that user, with: sudo -u '#%[2]d'", d, owner)
	}
	return nil
}
