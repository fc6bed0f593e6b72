package servetest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// filesWith names the files of the data folder that hold text, plain or gzipped.
func (s *site) filesWith(text string) string {
	s.Helper()
	var names []string
	folder := os.DirFS(s.dir)
	must(s.T, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, _ := fs.ReadFile(folder, name) // The janitor may just have deleted it.
		if inflated, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(inflated)
		}
		if bytes.Contains(data, []byte(text)) {
			names = append(names, name)
		}
		return nil
	}))
	return strings.Join(names, "\n")
}

func TestErasuresAreRepeatedInARestoredBackup(t *testing.T) {
	s := newSite(t).start()
	s.upload(slices.Concat(failedRun("erased"), failedRun("kept"))...)
	s.awaitEvents(2 * eventsPerRun)
	s.stop()
	restored := anotherSite(t)
	must(t, os.CopyFS(restored.dir, os.DirFS(s.dir)))
	s.says(restored.run("janitor", "--data", restored.dir, "--repeat-erasures", s.dir), "0 of runs, 0 of accounts")
	s.start().call(http.StatusNoContent, http.MethodDelete, "/v1/runs/erased", "")

	restored.says(restored.filesWith(private("erased")), "counterfoil.db")
	restored.fails(1, "must name a data folder", "janitor", "--data", restored.dir, "--repeat-erasures", s.dir+"-mistyped")
	s.says(restored.run("janitor", "--data", restored.dir, "--repeat-erasures", s.dir), "1 of runs, 0 of accounts")
	if files := restored.filesWith(private("erased")); files != "" {
		t.Errorf("the erased text is still in %s", files)
	}
	restored.says(restored.filesWith(private("kept")), "counterfoil.db")
	// The restored folder now has the record too, for the next restore.
	s.says(restored.run("janitor", "--data", restored.dir, "--repeat-erasures", restored.dir), "1 of runs")
}

func TestErasedTextIsInNoFile(t *testing.T) {
	s := newSite(t).start()
	s.upload(slices.Concat(failedRun("old-1"), failedRun("old-2"))...)
	s.archiveAll()
	s.upload(slices.Concat(failedRun("hot-1"), failedRun("hot-2"))...)
	s.pushTill()
	s.awaitEvents(4 * eventsPerRun)
	usage := s.get("/v1/usage")
	gone := func(names ...string) {
		t.Helper()
		for _, name := range names {
			if files := s.filesWith(private(name)); files != "" {
				t.Errorf("the text of %s is still in %s", name, files)
			}
		}
	}

	s.says(s.filesWith(private("old-1")), "archive/", "counterfoil.db")
	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/old-1", "")
	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/hot-1", "")
	s.upload(failedRun("hot-1")...)
	gone("old-1", "hot-1")

	s.says(s.filesWith(private("old-2")), "archive/")
	s.says(s.filesWith(private("hot-2")), "counterfoil.db")
	s.says(s.filesWith(private("sale")), "counterfoil.db")
	s.call(http.StatusAccepted, http.MethodDelete, "/v1/accounts/acme", "")
	s.run("janitor", "--data", s.dir)
	gone("old-2", "hot-2", "sale")

	s.upload(failedRun("old-2")...)
	s.pushTill()
	s.run("rebuild", "--data", s.dir)
	gone("old-1", "hot-1", "old-2", "hot-2", "sale")
	s.says(s.get("/v1/usage"), usage)
	s.says(s.get("/v1/runs/old-2"), `"status":"failed"`, `"erased":true`)
}

func TestJanitorAndRebuildWorkBesideUploads(t *testing.T) {
	s := newSite(t).start("--janitor-every", "50ms", "--hot-days", "0")
	const runs = 60
	var uploads sync.WaitGroup
	uploads.Go(func() {
		for i := range runs * eventsPerRun {
			one := failedRun(fmt.Sprint("run-", i%runs))[i/runs]
			if status, reply, err := s.request(http.MethodPost, wire.EventsPath, batch(one)); status != http.StatusOK {
				t.Errorf("upload: %d %s, %v", status, reply, err)
			}
		}
	})
	defer uploads.Wait()
	for range 2 {
		s.run("rebuild", "--data", s.dir)
		s.archiveAll()
		s.run("rebuild", "--check", "--data", s.dir)
	}
	uploads.Wait()

	calm := anotherSite(t).start()
	for i := range runs {
		calm.upload(failedRun(fmt.Sprint("run-", i))...)
	}
	calm.awaitEvents(runs * eventsPerRun)
	s.awaitEvents(runs * eventsPerRun)
	eventually(t, calm.reads(), s.reads)
}

func TestRetentionFlagsAreRemembered(t *testing.T) {
	s := newSite(t).start("--archive=false")
	s.stop()
	s.start().upload(failedRun("a")...)
	s.archiveAll()
	if files := s.filesWith(private("a")); strings.Contains(files, "archive/") {
		t.Fatalf("archived against the folder's setting: %s", files)
	}
	s.run("janitor", "--data", s.dir, "--now", farFuture, "--archive")
	s.says(s.filesWith(private("a")), "archive/")
	saved, err := os.ReadFile(filepath.Join(s.dir, "retention.json"))
	must(t, err)
	s.says(string(saved), `"archive":false`)
}

func TestCheckFindsWrongCountsAndRebuildMendsThem(t *testing.T) {
	s := newSite(t)
	s.dir = t.TempDir()
	s.start().upload(failedRun("a")...)
	s.awaitEvents(eventsPerRun)
	before := s.reads()
	s.stop()
	s.damage(`DELETE FROM items WHERE part LIKE 'ledger|runs|%'`)

	s.fails(1, "the figures of usage", "rebuild", "--check", "--data", s.dir)
	s.run("rebuild", "--data", s.dir)
	s.run("rebuild", "--check", "--data", s.dir)
	eventually(t, before, s.start().reads)
}

// damage runs SQL on the table of a stopped server.
func (s *site) damage(statement string, args ...any) {
	s.Helper()
	db, err := sql.Open("sqlite", filepath.Join(s.dir, "counterfoil.db"))
	must(s.T, err)
	_, err = db.Exec(statement, args...)
	must(s.T, cmp.Or(err, db.Close()))
}

func TestDamagedItemsAreNamedAndFailListsAndExports(t *testing.T) {
	s := newSite(t)
	s.dir = t.TempDir()
	s.start().upload(failedRun("a")...)
	s.archiveAll()
	s.upload(failedRun("b")...)
	s.pushTill()
	s.awaitEvents(2 * eventsPerRun)
	s.stop()
	for _, name := range []string{"a", "sale"} {
		s.damage(`UPDATE items SET body = substr(body, 1, length(body) - 1) WHERE instr(body, CAST(? AS BLOB))`, private(name))
	}

	s.start().fails(1, `["a"] are damaged`, "runs", "list")
	s.fails(1, `"loc-1" is left out`, "export", "--kind", "sale")
	lines, notes := s.try(1, "", "export")
	s.says(lines, private("b"))
	s.says(notes, "run a is left out")
	s.fails(1, "figures are not rebuilt", "rebuild", "--data", s.dir)
	s.says(s.run("export"), private("a"))
}

func TestAFolderOfANewerVersionIsRefusedAndUntouched(t *testing.T) {
	s := newSite(t)
	s.dir = t.TempDir()
	s.start().stop()
	s.damage("PRAGMA user_version = 99")
	before := s.filesWith("")
	s.fails(1, "newer version of Counterfoil", "serve", "--listen", "127.0.0.1:0", "--data", s.dir, "--hot-days", "7")
	s.fails(1, "newer version of Counterfoil", "janitor", "--data", s.dir)
	if s.filesWith("") != before || s.filesWith(`"hotDays":30`) != "retention.json" {
		t.Error("the folder changed")
	}
}
