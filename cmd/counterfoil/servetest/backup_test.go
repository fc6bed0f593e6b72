package servetest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

func (s *site) backUp() string {
	s.Helper()
	file := filepath.Join(s.TempDir(), "ก backup")
	s.run("backup", "--data", s.dir, "--out", file)
	return file
}

func (s *site) foldersBeside() []string {
	s.Helper()
	entries, err := os.ReadDir(filepath.Dir(s.dir))
	must(s.T, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestABackupOfARunningServerIsPrivateAndRestoresWhole(t *testing.T) {
	s := newSite(t).start()
	s.upload(failedRun("archived")...)
	s.archiveAll()
	s.upload(failedRun("hot")...)
	s.pushTill()
	s.awaitEvents(2 * eventsPerRun)
	want, oldToken, file := s.reads(), s.admin, s.backUp()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v", info, err)
	}
	s.fails(1, "is in use", "restore", file, "--data", s.dir)
	s.fails(1, "holds other files", "restore", file, "--data", filepath.Dir(s.dir))
	s.fails(1, "inside the data folder", "backup", "--data", s.dir, "--out", filepath.Join(s.dir, "archive", "b"))
	s.stop()

	must(t, os.RemoveAll(s.dir))
	s.says(s.run("restore", file, "--data", s.dir), "under 2 minutes old", "72 hours", "no folder to carry")
	s.start().admin = oldToken
	eventually(t, want, s.reads)
}

func TestARestoreCarriesOverWhatPeopleDecidedAndTellsDevices(t *testing.T) {
	s := newSite(t).start()
	s.upload(failedRun("erased")...)
	s.pushTill()
	file, stolen := s.backUp(), s.admin
	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/erased", "")
	s.call(http.StatusOK, http.MethodPost, "/v1/sales:void", `{"local_id":"loc-1","note":"rung twice"}`)
	s.call(http.StatusNoContent, http.MethodPost, "/v1/blocks", `{"sub":"till-9","reason":"stolen"}`)
	_, mark, _ := strings.Cut(s.call(http.StatusOK, http.MethodPost, wire.EventsPath, batch(failedRun("later")...)), `"mark":"`)
	mark, _, _ = strings.Cut(mark, `"`)
	s.run("secret", "rotate", "--withdraw", "--data", s.dir)
	s.stop()

	s.says(s.run("restore", file, "--data", s.dir+"/"), ".replaced-")
	if beside := s.foldersBeside(); len(beside) != 2 {
		t.Errorf("the folders are %q", beside)
	}
	s.start()
	s.says(s.get("/v1/runs/erased"), `"erased":true`)
	s.says(s.get("/v1/sales"), "rung twice")
	s.says(s.get("/v1/blocks"), "till-9")
	s.says(s.call(http.StatusOK, http.MethodPost, wire.CheckPath, `{"runs":[],"marks":["`+mark+`"]}`), `"history":"lost"`)
	s.admin = stolen
	s.call(http.StatusUnauthorized, http.MethodGet, "/v1/runs", "")
}

func TestARestoreOverANewServersFolderSaysWhatMustBeRepeated(t *testing.T) {
	s := newSite(t).start()
	file := s.backUp()
	s.stop()
	must(t, os.RemoveAll(s.dir))
	s.start().stop()
	s.says(s.run("restore", file, "--data", s.dir), "new server", "repeat any erasure, void, block")
}

func TestACutOrDamagedBackupIsRefusedAndNothingChanges(t *testing.T) {
	s := newSite(t).start()
	s.upload(failedRun("r")...)
	file := s.backUp()
	s.stop()
	whole, table := []byte(s.fileText(file)), s.fileText(filepath.Join(s.dir, "counterfoil.db"))
	flipped := func(at int) []byte {
		changed := slices.Clone(whole)
		changed[at] ^= 0x10
		return changed
	}
	for _, bad := range [][]byte{nil, []byte("not a backup"), whole[:len(whole)/2], whole[:len(whole)-1], whole[:len(whole)-4], flipped(len(whole) / 2), flipped(len(whole) - 1)} {
		must(t, os.WriteFile(file, bad, 0o600))
		s.fails(1, "cut short or damaged", "restore", file, "--data", s.dir)
	}
	if beside := s.foldersBeside(); len(beside) != 1 || s.fileText(filepath.Join(s.dir, "counterfoil.db")) != table {
		t.Errorf("the table has changed, or the folders are %q", beside)
	}
}

func TestABackupIsConsistentWhileRunsAreUploadedArchivedAndErased(t *testing.T) {
	s := newSite(t).start("--hot-days", "0", "--janitor-every", "5ms")
	stop := make(chan struct{})
	var busy sync.WaitGroup
	busy.Go(func() {
		for n := 0; ; n++ {
			select {
			case <-stop:
				return
			default:
			}
			if status, reply, err := s.request(http.MethodPost, wire.EventsPath, batch(failedRun(fmt.Sprint("r", n))...)); status != http.StatusOK {
				t.Errorf("an upload got %d %s, %v", status, reply, err)
			}
			_, _, _ = s.request(http.MethodDelete, fmt.Sprint("/v1/runs/r", n-5), "")
		}
	})
	eventually(t, "true", func() string { return fmt.Sprint(strings.Contains(s.get("/v1/runs"), `"erased":true`)) })
	files := []string{s.backUp(), s.backUp(), s.backUp()}
	close(stop)
	busy.Wait()
	for _, file := range files {
		restored := anotherSite(t)
		restored.run("restore", file, "--data", restored.dir)
		restored.run("janitor", "--data", restored.dir)
		restored.run("rebuild", "--check", "--data", restored.dir)
	}
}
