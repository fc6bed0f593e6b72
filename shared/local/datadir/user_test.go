//go:build unix

package datadir

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRootIsKeptOutOfAnotherUsersFolder(t *testing.T) {
	s := newServer(t)
	owner := cmp.Or(os.Geteuid(), 65534)
	s.must(os.WriteFile(s.dir.TablePath(), nil, 0o600))
	s.must(os.Chown(s.dir.TablePath(), owner, -1))
	s.must(s.dir.checkUser(owner))
	if err := s.dir.checkUser(root); err == nil || !strings.Contains(err.Error(), "sudo -u") {
		t.Errorf("root got %v", err)
	}
}

func TestRootMakesNoDataFolderInAnotherUsers(t *testing.T) {
	home, owner := t.TempDir(), cmp.Or(os.Geteuid(), 65534)
	if err := os.Chown(home, owner, -1); err != nil {
		t.Fatal(err)
	}
	dir := Dir(filepath.Join(home, "new", "data"))
	if asOwner, asRoot := dir.checkUser(owner), dir.checkUser(root); asOwner != nil || asRoot == nil {
		t.Errorf("its owner got %v, and root %v", asOwner, asRoot)
	}
	if err := Dir("/no/such/folder").checkUser(root); err != nil {
		t.Errorf("in its own folder root got %v", err)
	}
}
