package servetest

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// till is the files of a device.
type till struct {
	*site
	files []string
}

func (s *site) newTill() till {
	folder := s.TempDir()
	return till{s, []string{"--db", filepath.Join(folder, "till.db"), "--token-file", filepath.Join(folder, "token")}}
}

func (t till) outbox(status int, stdin string, args ...string) string {
	t.Helper()
	stdout, stderr := t.try(status, stdin, append(append([]string{"outbox"}, args...), t.files...)...)
	return stdout + stderr
}

func (t till) pair(branch string) (sub string) {
	t.Helper()
	var paired struct{ Sub string }
	code := strings.TrimSpace(t.run("pair", "--branch", branch, "--name", "till-2"))
	must(t.T, json.Unmarshal([]byte(t.outbox(0, "", "pair", strings.ToLower(code[:5]), code[6:], "--json")), &paired))
	return paired.Sub
}

func (t till) sell(id string) {
	t.Helper()
	t.outbox(0, `{"local_id":"`+id+`","occurred_at":"2026-03-01T09:00:00Z","total":5}`, "add", "--kind", "sale", "-")
}

func TestATillIsPairedBlockedAndLetBackInFromTheCommandLine(t *testing.T) {
	s := newSite(t).start()
	till := s.newTill()
	s.says(till.outbox(1, "", "pair", "AAAAA-AAAAA"), "this code is wrong")
	sub := till.pair("north")
	if file, err := os.Stat(till.files[3]); err != nil || file.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", file, err)
	}
	s.says(till.outbox(1, "", "pair", strings.TrimSpace(s.run("pair", "--branch", "south"))), "belongs to another account or branch")
	till.sell("before")
	till.outbox(0, "", "sync")
	s.says(s.run("devices"), sub)

	s.fails(2, "either a SUB", "blocks", "add", "", "--reason", "an empty variable")
	s.run("blocks", "add", sub, "--reason", "it was stolen")
	s.says(s.run("blocks", "list"), sub, "it was stolen")
	till.sell("during")
	s.says(till.outbox(3, "", "sync"), "this device is blocked")

	s.fails(1, "no such block", "blocks", "lift", "mistyped")
	s.run("blocks", "lift", sub)
	till.outbox(0, "", "sync")
	if sales := s.get("/v1/sales?arrivals=true"); strings.Count(sales, `"received_by":"`+sub+`"`) != 2 {
		t.Errorf("the sales are %s", sales)
	}
	s.says(s.run("export", "--kind", "sale", "--format", "csv", "--out", "-"), ",received_by", sub)
}

func TestARotationNeedsNoRestartAndNoRestartUndoesIt(t *testing.T) {
	s := newSite(t).start()
	leaked, err := os.ReadFile(filepath.Join(s.dir, "secret"))
	must(t, err)
	early, late := s.newTill(), s.newTill()
	early.pair("north")
	s.says(s.run("secret", "rotate", "--data", s.dir), "still trusted: 1")
	late.pair("north")
	early.sell("a")
	early.outbox(0, "", "sync")

	s.says(s.run("secret", "withdraw", "--data", s.dir), "No earlier secret")
	s.call(http.StatusUnauthorized, http.MethodGet, "/v1/runs", "")
	early.sell("b")
	early.outbox(3, "", "sync")
	late.sell("c")
	late.outbox(0, "", "sync")
	s.admin = s.token("--account", "acme", "--role", "admin")
	early.pair("north")
	early.outbox(0, "", "sync")

	s.stop()
	s.env = []string{"COUNTERFOIL_JWT_SECRET=" + strings.TrimSpace(string(leaked))}
	s.fails(1, "was withdrawn", "serve", "--listen", "127.0.0.1:0", "--data", s.dir)
}
