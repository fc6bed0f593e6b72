package servetest

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// The first was written by a release, and is never made again.
const (
	goldenFolder = "testdata/folder-v1"
	latestFolder = "testdata/folder-v2"
	latestBackup = "testdata/backup-v1.tar.zst"
	readsSuffix  = ".reads.txt"
)

var update = flag.Bool("update", false, "make the latest golden folder and backup again, which is only for a format that was never released")

func goldenSite(t *testing.T) *site {
	s := anotherSite(t)
	s.env = []string{"COUNTERFOIL_JWT_SECRET=a secret for the golden folder alone"}
	return s
}

// goldenEvents makes an archived run, one that is half archived, an erased one,
// and one with a gap and a flag.
func goldenEvents() (archived, hot []string) {
	return slices.Concat(failedRun("archived"), failedRun("erased"), failedRun("half")[:2]),
		slices.Concat(failedRun("half")[2:], failedRun("flagged")[1:], []string{event("flagged", 6, "Custom", "{}")})
}

func makeGolden(t *testing.T) {
	s := goldenSite(t).start("--hot-days", "36500")
	archived, hot := goldenEvents()
	s.upload(archived...)
	s.run("janitor", "--data", s.dir, "--hot-days", "0", "--now", farFuture)
	s.upload(hot...)
	s.pushTill()
	s.awaitEvents(len(archived) + len(hot))
	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/erased", "")
	s.call(http.StatusOK, http.MethodPost, "/v1/stock-movements:void", `{"local_id":"loc-2","note":"miscounted"}`)
	s.run("apply", s.file("catalog.yaml", inspectionCatalog))
	s.call(http.StatusOK, http.MethodPost, wire.RecordsPath+"?kind=inspection", `{"records":[
		{"local_id":"i-1","occurred_at":"2026-03-01T09:30:00Z","site":"dock","passed":true,"score":7.5},
		{"local_id":"i-2","occurred_at":"2026-03-01T09:31:00Z","site":"dock","passed":true,"score":2}]}`)
	s.call(http.StatusOK, http.MethodPost, "/v1/records:void?kind=inspection", `{"local_id":"i-2","note":"wrong site"}`)
	s.call(http.StatusNoContent, http.MethodPost, "/v1/blocks", `{"sub":"till-9","reason":"stolen"}`)
	s.run("janitor", "--data", s.dir)
	eventually(t, "false", func() string { return fmt.Sprint(strings.Contains(s.catalogReads(), "partial")) })
	reads := s.catalogReads()
	s.run("backup", "--data", s.dir, "--out", latestBackup)
	s.stop()
	must(t, os.Remove(filepath.Join(s.dir, "counterfoil.db-shm"))) // SQLite makes it again.
	must(t, errors.Join(os.RemoveAll(latestFolder), os.CopyFS(latestFolder, os.DirFS(s.dir)), os.WriteFile(latestFolder+readsSuffix, []byte(reads), 0o644)))
}

// catalogReads is reads, and the answers about what the first release did not have.
func (s *site) catalogReads() string {
	s.Helper()
	all := s.reads()
	for _, path := range []string{"/v1/kinds", "/v1/records?kind=inspection&arrivals=true", "/v1/meters/scores/rows", "/v1/blocks"} {
		all += fmt.Sprintf("GET %s\n%s\n", path, s.get(path))
	}
	return all
}

func TestAFolderOfVersion2AndItsBackupStillReadTheSame(t *testing.T) {
	t.Parallel()
	if *update {
		makeGolden(t)
	}
	copied, restored := goldenSite(t), goldenSite(t)
	must(t, os.CopyFS(copied.dir, os.DirFS(latestFolder)))
	restored.run("restore", latestBackup, "--data", restored.dir)
	want := copied.fileText(latestFolder + readsSuffix)
	for _, s := range []*site{copied, restored} {
		eventually(t, want, s.start().catalogReads)
		s.run("rebuild", "--check", "--data", s.dir)
		s.run("rebuild", "--data", s.dir)
		eventually(t, want, s.catalogReads)
	}
}

func TestTheFirstReleasesFolderStillReadsTheSame(t *testing.T) {
	t.Parallel()
	want, err := os.ReadFile(goldenFolder + readsSuffix)
	must(t, err)
	s := goldenSite(t)
	must(t, os.CopyFS(s.dir, os.DirFS(goldenFolder)))
	s.says(s.filesWith(private("archived")), "archive/")

	eventually(t, string(want), s.start().reads)
	archived, hot := goldenEvents()
	s.says(s.call(http.StatusOK, http.MethodPost, wire.EventsPath, batch(append(archived, hot...)...)), `"accepted":[]`)
	s.run("rebuild", "--check", "--data", s.dir)
	s.run("rebuild", "--data", s.dir)
	eventually(t, string(want), s.reads)
	retention, err := os.ReadFile(filepath.Join(s.dir, "retention.json"))
	must(t, err)
	s.says(string(retention), `{"version":1,"hotDays":36500,"archive":true,"archiveDays":0}`)
}
