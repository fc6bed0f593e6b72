//go:build unix

package datadir

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

func TestRootIsKeptOutOfAnotherUsersFolder(t *testing.T) {
	s := newServer(t)
	s.must(s.dir.checkUser(root))
	owner := cmp.Or(os.Geteuid(), 65534)
	s.must(os.WriteFile(s.dir.TablePath(), nil, 0o600))
	s.must(os.Chown(s.dir.TablePath(), owner, -1))
	s.must(s.dir.checkUser(owner))
	if err := s.dir.checkUser(root); err == nil || !strings.Contains(err.Error(), "sudo -u") {
		t.Errorf("root got %v", err)
	}
}
