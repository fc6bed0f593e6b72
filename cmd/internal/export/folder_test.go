package export

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const day = 24 * time.Hour

// world is a service in memory, with a clock that the test moves.
type world struct {
	*testing.T
	cfg     service.Config
	table   *memstore.Table
	handler atomic.Pointer[http.Handler]
	clock   atomic.Int64
	client  *apiclient.Client
	root    string
}

type anAdmin struct{}

func (anAdmin) Verify(context.Context, string) (auth.Principal, error) {
	return auth.Principal{Subject: "a", Account: "acme", Branch: "north", Role: auth.Admin}, nil
}

func newWorld(t *testing.T, lag janitor.Lag) *world {
	t.Parallel()
	w := &world{T: t, root: t.TempDir()}
	w.clock.Store(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	w.cfg = service.Config{
		Archive: memstore.NewArchive(), Verifier: anAdmin{}, Lag: lag, Retention: retention.Periods{Hot: 3 * day, Keep: 5 * day},
		Now: func() time.Time { return time.UnixMilli(w.clock.Load()) },
	}
	w.use(memstore.NewTable())
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { (*w.handler.Load()).ServeHTTP(rw, r) }))
	t.Cleanup(server.Close)
	var err error
	w.client, err = apiclient.New(server.URL, "token")
	w.must(err)
	w.wait(time.Minute)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) use(table *memstore.Table) {
	w.table, w.cfg.Table = table, table
	w.handler.Store(new(service.Reads(w.cfg)))
}

// wait moves the clock, and lets the janitor work.
func (w *world) wait(d time.Duration) {
	w.Helper()
	w.clock.Add(d.Milliseconds())
	_, err := service.Janitor(w.cfg).Run(w.Context(), upkeep.Task{})
	w.must(err)
}

// call ignores a refusal, as of a void of a record that a restore has lost.
func (w *world) call(method, path, body string) {
	w.clock.Add(1)
	_, _ = w.client.Do(w.Context(), apiclient.Request{Method: method, Path: path, Body: []byte(body)})
}

func (w *world) event(run, seq int) {
	kind := map[bool]string{true: wire.RunStarted, false: wire.NodeStarted}[seq == 1]
	w.call(http.MethodPost, wire.EventsPath, fmt.Sprintf(
		`{"events":[{"id":"%s","runId":"r%d","seq":%d,"type":%q,"occurredAt":"2026-03-01T00:00:00Z","payload":{"workflowId":"w"}}]}`,
		uuid.NewSHA1(uuid.Nil, fmt.Append(nil, run, "/", seq)), run, seq, kind))
}

func (w *world) sale(n int) {
	w.call(http.MethodPost, wire.SalesPath, fmt.Sprintf(`{"local_id":"s%d","occurred_at":"2026-03-01T00:00:00Z","total":1}`, n))
}

func (w *world) void(n int) {
	w.call(http.MethodPost, "/v1/sales:void", fmt.Sprintf(`{"local_id":"s%d","note":"x"}`, n))
}

func (w *world) folder(kind outbox.Kind) Folder {
	table := Table{Client: w.client, Format: CSV, Kind: kind, Note: func(note string) { w.Error(note) }, Progress: func(Totals) {}}
	return Folder{Table: table, Dir: filepath.Join(w.root, string(kind)), FileRows: 4}
}

func (w *world) rowsIn(f Folder) (rows []string) {
	files, err := filepath.Glob(filepath.Join(f.Dir, "*.csv"))
	w.must(err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		w.must(err)
		rows = append(rows, slices.Collect(strings.Lines(string(text)))[1:]...)
	}
	slices.Sort(rows)
	return rows
}

// update brings a kind's folder in step, and compares it with a full export.
func (w *world) update(kind outbox.Kind) FolderTotals {
	w.Helper()
	f := w.folder(kind)
	totals, err := f.Update(w.Context())
	w.must(err)
	var full strings.Builder
	_, err = f.Write(w.Context(), &full)
	w.must(err)
	want := slices.Sorted(slices.Values(slices.Collect(strings.Lines(full.String()))[1:]))
	if got := w.rowsIn(f); !slices.Equal(got, want) || totals.Rows != len(want) {
		w.Fatalf("the folder has %+v:\n%s\nand the service:\n%s", totals, got, want)
	}
	return totals
}

func TestAFolderEqualsTheServiceWhateverHappens(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, []janitor.Lag{janitor.LocalLag, janitor.CloudLag}[seed%2])
			dice, backup := rand.New(rand.NewPCG(seed, 0)), w.table.Copy()
			for step := range 250 {
				recent := max(step/10-dice.IntN(5), 0)
				switch n := dice.IntN(100); {
				case n < 35:
					w.event(recent, 1+dice.IntN(6))
				case n < 55:
					w.sale(dice.IntN(step/4 + 1))
				case n < 62:
					w.void(dice.IntN(step/4 + 1))
				case n < 65:
					w.call(http.MethodDelete, fmt.Sprint("/v1/runs/r", recent), "")
				case n < 66:
					w.call(http.MethodDelete, "/v1/accounts/acme", "")
				case n < 68:
					backup = w.table.Copy()
				case n < 69 && seed < 2:
					w.cfg.Retention = retention.Periods{NoArchive: true}
					w.use(backup.Copy())
				case n < 85:
					w.wait(time.Duration(dice.Int64N(int64(time.Duration(seed/2)*day + time.Hour))))
				default:
					w.update(outbox.Event)
					w.update(outbox.Sale)
				}
			}
		})
	}
}

// settledSales gives a folder of five full files.
func settledSales(t *testing.T) *world {
	w := newWorld(t, janitor.LocalLag)
	for n := range 20 {
		w.sale(n)
	}
	w.wait(time.Hour)
	w.update(outbox.Sale)
	return w
}

func TestAVoidReadsAndWritesOnlyItsOwnFile(t *testing.T) {
	w := settledSales(t)
	w.void(5)
	w.sale(20)
	if got, want := w.update(outbox.Sale), (FolderTotals{Rows: 21, Files: 6, Written: 2, Read: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := w.update(outbox.Sale); got.Written != 0 {
		t.Errorf("with nothing new, got %+v", got)
	}
}

func TestAFolderThatWasLeftLongerThanTheLogReachesIsReadAgain(t *testing.T) {
	w := settledSales(t)
	w.void(5)
	w.wait(40 * day)
	if got := w.update(outbox.Sale); got.Read != 20 || got.Written != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRowsThatArriveAfterTheClockWasSetBackReachTheFolder(t *testing.T) {
	w := settledSales(t)
	w.wait(-30 * time.Minute)
	w.sale(20)
	w.wait(2 * time.Hour)
	w.update(outbox.Sale)
}

func TestFilesAndAStateThatWereDeletedAreMadeAgain(t *testing.T) {
	w := settledSales(t)
	dir := w.folder(outbox.Sale).Dir
	files, _ := filepath.Glob(filepath.Join(dir, "*.csv"))
	w.must(os.Remove(files[2]))
	w.update(outbox.Sale)
	w.void(5)
	w.must(os.Remove(filepath.Join(dir, stateName)))
	w.update(outbox.Sale)
}

func TestARunThatIsCutOffLeavesNoRowTwiceAndTheNextFinishes(t *testing.T) {
	for files := range 4 {
		t.Run(fmt.Sprint(files), func(t *testing.T) {
			w := newWorld(t, janitor.LocalLag)
			for n := range 20 {
				w.sale(n)
			}
			w.wait(time.Hour)
			f := w.folder(outbox.Sale)
			f.FileRows = 100 // The one file must be split by the run that is cut off.
			_, err := f.Update(t.Context())
			w.must(err)
			w.void(1)
			w.wait(time.Hour)

			u := &update{Folder: w.folder(outbox.Sale)}
			now, err := u.plan(t.Context())
			w.must(err)
			u.spool, err = openSpool(t.Context(), filepath.Join(u.Dir, spoolName))
			w.must(err)
			w.must(u.fetch(t.Context(), now))
			newFile, left := u.layout.newFile, files
			u.layout.newFile = func(format Format, out io.Writer) tableFile {
				file := newFile(format, out)
				if left--; left < 0 {
					file.close = func() error { return io.ErrShortWrite }
				}
				return file
			}
			err = u.writeStale(t.Context())
			u.spool.close()
			if rows := w.rowsIn(f); err == nil || len(slices.Compact(slices.Clone(rows))) != len(rows) {
				t.Errorf("got %v, and %q", err, rows)
			}
			w.update(outbox.Sale)
		})
	}
}

func TestAFolderOfOtherRowsOrFilesIsRefused(t *testing.T) {
	w := settledSales(t)
	sales, other := w.folder(outbox.Sale), w.folder(outbox.Sale)
	other.Account = "other"
	w.must(os.WriteFile(filepath.Join(sales.Dir, "since-1970.csv"), nil, 0o600))
	for cause, f := range map[string]Folder{`holds the sale rows of account "acme"`: other, `holds "since-1970.csv"`: sales} {
		if _, err := f.Update(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestAStateOfVersion1IsReadWhole(t *testing.T) {
	const golden = "testdata/state-v1"
	dir := t.TempDir()
	state, err := readState(golden)
	if err == nil {
		err = state.save(dir)
	}
	if err != nil || !slices.Equal(sumOf(filepath.Join(dir, stateName)), sumOf(filepath.Join(golden, stateName))) {
		t.Errorf("it was read as %+v, %v", state, err)
	}
}
