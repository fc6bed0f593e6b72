//go:build sql

package servetest

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// docBlocks returns the code blocks of one language in a page of the docs.
func (s *site) docBlocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(s.fileText("../../../docs/"+page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func (s *site) tool(path string) string {
	path, err := filepath.Abs("../../../.tools/" + path)
	must(s.T, err)
	return path
}

// script runs a shell script in a folder, with the command and the installed tools on PATH.
func (s *site) script(folder, text string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "sh", "-ec", text)
	path := []string{filepath.Dir(binary), s.tool("bin"), s.tool("postgres/bin"), os.Getenv("PATH")}
	cmd.Dir, cmd.Env = folder, slices.Concat(s.command().Env, []string{"PATH=" + strings.Join(path, ":")})
	var errs strings.Builder
	cmd.Stderr = &errs
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s\n%v: %s%s", text, err, out, &errs)
	}
	return string(out)
}

// answers checks a query's rows, in any order. Numbers are compared by value.
func (s *site) answers(folder, query string, want []string) {
	s.Helper()
	// DuckDB must download nothing, and the machine's zone must not matter.
	out := s.script(folder, "TZ=Pacific/Kiritimati duckdb -bail -csv -noheader -cmd 'SET autoinstall_known_extensions = false' <<'SQL'\n"+query+"\nSQL")
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	must(s.T, err)
	var got []string
	for _, row := range rows {
		for i, cell := range row {
			if n, err := strconv.ParseFloat(cell, 64); err == nil {
				row[i] = fmt.Sprint(n)
			}
		}
		got = append(got, strings.Join(row, " "))
	}
	slices.Sort(got)
	if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
		s.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

func eventAt(run string, seq int, kind string, at time.Time, payload string) string {
	return fmt.Sprintf(`{"id":"%s","runId":%q,"seq":%d,"type":%q,"occurredAt":%d,"payload":%s}`,
		uuid.NewSHA1(uuid.Nil, fmt.Append(nil, run, "/", seq)), run, seq, kind, at.UnixMilli(), payload)
}

func TestTheDocsQueriesOnEventsEqualAPlainCount(t *testing.T) {
	s := newSite(t).start()
	random := rand.New(rand.NewPCG(1, 0))
	steps, failures, tokens, seconds := map[string]int{}, map[string]int{}, map[string]int{}, map[string][]int{}
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for _, account := range []string{"acme", "other"} { // They use the same run ids.
		s.admin = s.token("--account", account, "--role", "admin")
		for i := range 60 {
			run, workflow, node, took, used := fmt.Sprint("r", i), fmt.Sprint("w", i%3), fmt.Sprint("n", random.IntN(4)), random.IntN(900), random.IntN(5000)
			ending, route := wire.NodeFinished, wire.EventsPath
			if steps[node]++; random.IntN(4) == 0 {
				ending = wire.NodeFailed
				failures[node]++
			}
			if i%10 == 0 {
				route = wire.ImportPath
			} else {
				tokens[account] += used
			}
			events := []string{
				eventAt(run, 1, wire.RunStarted, start, fmt.Sprintf(`{"workflowId":%q,"tokens":"many"}`, workflow)),
				eventAt(run, 2, wire.NodeStarted, start, fmt.Sprintf(`{"nodeId":%q,"odd":"\ud800"}`, node)),
				eventAt(run, 3, ending, start, fmt.Sprintf(`{"nodeId":%q,"tokens":%d}`, node, used)),
			}
			if i%7 != 0 {
				events = append(events, eventAt(run, 4, wire.RunFinished, start.Add(time.Duration(took)*time.Second), "{}"))
				seconds[workflow] = append(seconds[workflow], took)
			}
			s.call(http.StatusOK, http.MethodPost, route, batch(events...))
		}
	}
	folder := t.TempDir()
	s.script(folder, "counterfoil export --all-accounts --format parquet --out events.parquet")

	var rates, durations, sums []string
	for node, n := range steps {
		rates = append(rates, fmt.Sprint(node, " ", n, " ", math.Round(1e4*float64(failures[node])/float64(n))/1e4))
	}
	for workflow, all := range seconds {
		slices.Sort(all)
		rank := func(percent int) int { return all[(len(all)*percent+99)/100-1] }
		durations = append(durations, fmt.Sprint(workflow, " ", len(all), rank(50), rank(95)))
	}
	month := regexp.MustCompile(`"receivedAt":"(.{7})`).FindStringSubmatch(s.get("/v1/export/events?limit=1"))[1]
	for account, sum := range tokens {
		sums = append(sums, fmt.Sprint(account, " ", month, " ", sum))
	}
	queries := s.docBlocks("export.md", "sql")
	s.answers(folder, queries[0], rates)
	s.answers(folder, queries[1], durations)
	s.answers(folder, queries[2], sums)
}

func TestTheDocsQueryOfTakingsByProductEqualsAPlainCount(t *testing.T) {
	s := newSite(t).start()
	random := rand.New(rand.NewPCG(1, 0))
	pence, all := map[string]int{}, 0
	for i := range 40 {
		product, quantity, price := fmt.Sprint("p", random.IntN(5)), random.IntN(9)-3, 100+random.IntN(900)
		s.call(http.StatusOK, http.MethodPost, wire.SalesPath, fmt.Sprintf(`{"local_id":"%d","occurred_at":"2026-03-01T09:30:00Z","total":%de-2,"currency":"GBP","lines":[`+
			`{"product_id":%q,"quantity":%d,"unit_price":"%d.%02d"},{"product_id":"bag","quantity":2,"unit_price":1,"total":0.10}]}`,
			i, quantity*price+10, product, quantity, price/100, price%100))
		if i%8 == 0 {
			s.call(http.StatusOK, http.MethodPost, "/v1/sales:void", fmt.Sprintf(`{"local_id":"%d","note":"twice"}`, i))
			continue
		}
		pence[product], pence["bag"], all = pence[product]+quantity*price, pence["bag"]+10, all+quantity*price+10
	}
	s.call(http.StatusOK, http.MethodPost, wire.SalesPath, `{"local_id":"no lines","occurred_at":"2026-03-01T09:30:00Z","total":0,"note":"\ud800"}`)
	folder := t.TempDir()
	s.script(folder, "counterfoil export --kind sale --format parquet --out sales.parquet")
	var want []string
	for product, sum := range pence {
		want = append(want, fmt.Sprint(product, " GBP ", float64(sum)/100))
	}
	s.answers(folder, s.docBlocks("export.md", "sql")[3], want)
	s.answers(folder, "SELECT sum(total) FROM 'sales.parquet' WHERE NOT voided;", []string{fmt.Sprint(float64(all) / 100)})
}

func TestTheDocsFolderGivesEachEventOnce(t *testing.T) {
	t.Parallel()
	s := goldenSite(t) // Its events have settled, and today's have not.
	must(t, os.CopyFS(s.dir, os.DirFS(goldenFolder)))
	folder, job := t.TempDir(), s.docBlocks("export.md", "sh")[1]
	s.start().script(folder, job)
	s.upload(failedRun("today")...)
	s.call(http.StatusNoContent, http.MethodDelete, "/v1/runs/half", "")
	s.script(folder, job)
	held := strings.Count(s.run("export", "--all-accounts", "--format", "csv", "--out", "-"), "\n") - 1
	s.answers(folder, "SELECT count(*), count(DISTINCT (account, runId, seq)) FROM 'events/*.parquet';", []string{fmt.Sprint(held, held)})
}

// startPostgres starts a server that listens only on a socket in a folder of its own, and points psql at it.
func (s *site) startPostgres() {
	folder, err := os.MkdirTemp("", "pg") // t.TempDir is too long for a socket.
	must(s.T, err)
	s.Cleanup(func() { _ = os.RemoveAll(folder) })
	as := ""
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		as = "unshare --user --map-user=1000 "
	}
	s.script(folder, as+"initdb --no-sync --auth trust --username postgres --encoding UTF8 --locale C data")
	s.script(folder, as+`pg_ctl start -D data -l log -o "-c listen_addresses= -k $PWD"`)
	s.Cleanup(func() {
		_ = exec.Command("sh", "-c", `kill -INT "$(head -1 "$0/data/postmaster.pid")"`, folder).Run()
	})
	s.env = append(s.env, "PGHOST="+folder, "PGUSER=postgres")
}

func TestTheDocsRecipeMovesInFromPostgreSQLAndAPhoneMayUploadAgain(t *testing.T) {
	s := newSite(t)
	folder := t.TempDir()
	s.dir = filepath.Join(folder, "data")
	s.start().startPostgres()
	phone := []string{
		event("phone", 0, wire.RunStarted, `{"workflowId":"restock"}`),
		event("phone", 1, wire.NodeStarted, `{"nodeId":"pay"}`),
		event("phone", 2, wire.NodeFailed, `{"nodeId":"pay","error":"C:\\till \"ร้าน\"\n","price":12.50}`),
		event("phone", 3, wire.RunFinished, `{"status":"failed"}`),
	}
	s.script(folder, `psql --set ON_ERROR_STOP=1 <<'SQL'
CREATE TABLE events (tenant_id text, id text, run_id text, position bigint, type text, occurred_at timestamptz, payload jsonb);
INSERT INTO events SELECT 'acme', upper(e->>'id'), e->>'runId', (e->>'seq')::int, e->>'type', (e->>'occurredAt')::timestamptz, e->'payload'
  FROM jsonb_array_elements('[`+strings.Join([]string{phone[0], phone[2], phone[3]}, ",")+`]') e;
INSERT INTO events VALUES
  ('acme', '1', 'tens', 10, 'RunStarted', '2026-03-01', NULL), ('acme', '2', 'tens', 20, 'RunFinished', '2026-03-01', '{}'),
  ('acme', '3', 'times', 1772357400000, 'RunStarted', '2026-03-01', NULL), ('acme', '4', 'times', 1772357400000, 'RunFinished', '2026-03-01', NULL),
  ('other', '5', 'phone', 0, 'RunStarted', '2026-03-01', NULL);
SQL`)
	recipe := s.docBlocks("moving-in.md", "sh")[0]
	s.script(folder, recipe)
	s.script(folder, "rm acme.db*\n"+recipe)
	s.awaitEvents(7)
	s.says(s.get("/v1/usage?basis=received"), `"months":[]`)
	s.says(s.get("/v1/runs/tens"), `"completeThrough":2`)
	s.says(s.get("/v1/runs/times"), `"completeThrough":2`)
	s.says(s.get("/v1/runs/phone"), `"completeThrough":0`)

	s.says(s.call(http.StatusOK, http.MethodPost, wire.EventsPath, batch(phone...)), `"rejected":[]`)
	s.awaitEvents(8)
	s.says(s.get("/v1/runs/phone"), `"eventCount":4,"completeThrough":3`)
}
