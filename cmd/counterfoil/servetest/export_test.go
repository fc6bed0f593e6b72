package servetest

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/counterfoil/counterfoil/shared/wire"
)

type exportedEvent struct {
	RunID      string    `parquet:"runId"`
	Seq        int64     `parquet:"seq"`
	OccurredAt time.Time `parquet:"occurredAt,timestamp(millisecond)"`
	WorkflowID string    `parquet:"workflowId,optional"`
	NodeID     *string   `parquet:"nodeId,optional"`
	Error      string    `parquet:"error,optional"`
	Status     string    `parquet:"status,optional"`
	Payload    string    `parquet:"payload,optional"`
}

func (s *site) fileText(path string) string {
	s.Helper()
	text, err := os.ReadFile(path)
	must(s.T, err)
	return string(text)
}

func TestAParquetExportHasTypedColumnsAndPayloadsByteForByte(t *testing.T) {
	s := newSite(t).start()
	s.upload(failedRun("r")...)
	s.archiveAll()
	out := filepath.Join(t.TempDir(), "events ก.parquet")
	s.says(s.run("export", "--format", "parquet", "--out", out), "wrote 4 rows")
	rows, err := parquet.ReadFile[exportedEvent](out)
	must(t, err)
	if len(rows) != eventsPerRun {
		t.Fatalf("got %+v", rows)
	}
	for i, row := range rows {
		sent := failedRun("r")[i]
		if row.Seq != int64(i+1) || row.WorkflowID != "restock" || !strings.HasSuffix(sent, `"payload":`+row.Payload+"}") ||
			!row.OccurredAt.Equal(time.Date(2026, 3, 1, 2, 30, i+1, 250e6, time.UTC)) {
			t.Errorf("%s became %+v", sent, row)
		}
	}
	if rows[0].NodeID != nil || *rows[2].NodeID != "pay" || rows[2].Error != private("r") || rows[3].Status != "failed" {
		t.Errorf("got %+v", rows)
	}
}

func TestACSVExportKeepsTextAsTextAndNumbersAsNumbers(t *testing.T) {
	s := newSite(t).start()
	s.upload(event("r", 1, wire.RunStarted, `{"workflowId":"=1+1"}`))
	s.pushTill()
	csv := func(kind string) string { return s.run("export", "--format", "csv", "--kind", kind, "--out", "-") }
	s.says(csv("event"), "account,runId,id,seq,type,occurredAt,receivedAt,workflowId,nodeId,nodeType,error,status,payload,imported\nacme,r,",
		`,'=1+1,,,,,"{""workflowId"":""=1+1""}",false`)
	s.says(csv("sale"), "acme,north,loc-1,2026-03-01T09:30:00.000Z,", ",12.50,,false,")
	s.says(csv("stock-movement"), ",85123A,-6,sale,false,")
}

func TestAnExportThatFailsNamesTheCauseAndLeavesTheOldFile(t *testing.T) {
	s := newSite(t).start()
	folder := t.TempDir()
	out := filepath.Join(folder, "events.csv")
	must(t, os.WriteFile(out, []byte("old"), 0o600))
	table := []string{"export", "--format", "csv", "--out", out}
	for _, c := range []struct {
		status int
		cause  string
		args   []string
	}{
		{1, "later than the service can vouch for; the latest is", append(table, "--until", farFuture)},
		{1, "later than the service can vouch for; the latest is", append(table, "--since", farFuture, "--until", "settled")},
		{1, "403", append(table, "--all-accounts", "--token", s.token("--account", "acme", "--role", "owner"))},
		{2, "is after --until", append(table, "--since", "2026-03-02", "--until", "2026-03-01")},
		{2, `--since ""`, append(table, "--since", "")},
		{2, `--since "03/01/2026"`, append(table, "--since", "03/01/2026")},
		{2, "--format needs --out", table[:3]},
		{2, "--since needs --format", []string{"export", "--since", "2026-03-01"}},
	} {
		s.fails(c.status, c.cause, c.args...)
	}
	if files, _ := os.ReadDir(folder); len(files) != 1 || s.fileText(out) != "old" {
		t.Errorf("the folder holds %v, and the file %q", files, s.fileText(out))
	}
}

func TestAnExportWithDamageIsKeptUnderAnotherNameUntilOneSucceeds(t *testing.T) {
	s := newSite(t).start()
	s.upload(failedRun("lost")...)
	s.archiveAll()
	must(t, os.RemoveAll(filepath.Join(s.dir, "archive", "events")))
	s.call(http.StatusOK, http.MethodPost, wire.EventsPath, batch(failedRun("sound")...))
	folder := t.TempDir()
	out := filepath.Join(folder, "events.csv")
	s.fails(1, `run "lost"`, "export", "--format", "csv", "--out", out)
	files, err := filepath.Glob(filepath.Join(folder, "*"))
	must(t, err)
	if !slices.Equal(files, []string{out + ".incomplete"}) || strings.Count(s.fileText(files[0]), "acme,sound,") != eventsPerRun {
		t.Errorf("the folder holds %v", files)
	}

	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/lost", "")
	s.run("export", "--format", "csv", "--out", out)
	if files, _ := filepath.Glob(filepath.Join(folder, "*")); !slices.Equal(files, []string{out}) {
		t.Errorf("after an export that succeeds, the folder holds %v", files)
	}
}
