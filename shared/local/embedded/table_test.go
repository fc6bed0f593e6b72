package embedded

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/storetest"
)

const oddName = "café data?mode=memory#1 100%"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string) *Table {
	t.Helper()
	table, err := OpenTable(filepath.Join(folder, "table.db"))
	must(t, err)
	t.Cleanup(func() { must(t, table.Close()) })
	return table
}

// contents joins every file of a folder, each after its name.
func contents(t *testing.T, folder string) (all []byte) {
	t.Helper()
	files, err := os.ReadDir(folder)
	must(t, err)
	for _, file := range files {
		data, err := os.ReadFile(filepath.Join(folder, file.Name()))
		must(t, err)
		all = append(append(all, file.Name()...), data...)
	}
	return all
}

func numberedItem(n int, body string) store.Put {
	return store.Put{If: store.Any, Item: store.Item{Key: store.Key{Partition: "p", Sort: fmt.Sprint(n)}, Rev: store.NewRev(), Body: []byte(body)}}
}

func TestTableConforms(t *testing.T) {
	storetest.Table(t, func(t *testing.T) store.Table { return open(t, t.TempDir()) })
}

// twoOpeners writes through either of two Tables, as two processes would.
type twoOpeners struct {
	*Table
	other *Table
}

func (o twoOpeners) Transact(ctx context.Context, tx store.Tx) error {
	return []*Table{o.Table, o.other}[rand.N(2)].Transact(ctx, tx)
}

func (o twoOpeners) Put(ctx context.Context, put store.Put) error {
	return []*Table{o.Table, o.other}[rand.N(2)].Put(ctx, put)
}

func TestTwoOpenersOfOneFileConform(t *testing.T) {
	storetest.Table(t, func(t *testing.T) store.Table {
		folder := t.TempDir()
		return twoOpeners{open(t, folder), open(t, folder)}
	})
}

func TestCommitsAreSyncedToTheFileThatWasNamed(t *testing.T) {
	folder := filepath.Join(t.TempDir(), oddName)
	table := open(t, folder)
	must(t, table.Put(t.Context(), numberedItem(1, "kept here")))
	var mode string
	var synchronous int
	must(t, table.writer.conn.QueryRowContext(t.Context(), "SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous))
	if mode != "wal" || synchronous != 2 || !bytes.Contains(contents(t, folder), []byte("kept here")) {
		t.Fatalf("journal mode %s, synchronous %d, or the item is not in %s", mode, synchronous, folder)
	}
}

func TestOtherFormatsAreRefusedAndUntouched(t *testing.T) {
	for change, want := range map[string]string{
		"PRAGMA user_version = 3":   "newer version of Counterfoil: it has format 3",
		"PRAGMA application_id = 0": "not the database of a Counterfoil service",
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "table.db")
		table, err := OpenTable(path)
		must(t, err)
		must(t, table.Close())
		db, err := sql.Open("sqlite", path)
		must(t, err)
		_, err = db.Exec(change)
		must(t, errors.Join(err, db.Close()))

		before := contents(t, folder)
		if _, err := OpenTable(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: %v", change, err)
		}
		if !bytes.Equal(before, contents(t, folder)) {
			t.Errorf("after %s, the folder changed", change)
		}
	}
}

func TestAFullDiskFailsTheWriteAndKeepsTheRest(t *testing.T) {
	table := open(t, t.TempDir())
	limit := func(pages int) {
		_, err := table.writer.conn.ExecContext(t.Context(), fmt.Sprint("PRAGMA max_page_count = ", pages))
		must(t, err)
	}
	small, large := numberedItem(1, "small"), numberedItem(2, strings.Repeat("x", 100<<10))
	must(t, table.Put(t.Context(), small))
	limit(10)
	if err := table.Transact(t.Context(), store.Tx{Puts: []store.Put{numberedItem(1, "lost"), large}}); err == nil || !strings.Contains(err.Error(), "full") {
		t.Fatalf("got %v", err)
	}
	limit(1000)
	must(t, table.Put(t.Context(), large))
	if items, err := table.Get(t.Context(), small.Item.Key, large.Item.Key); err != nil || len(items) != 2 || string(items[0].Body) != "small" {
		t.Fatalf("%d items, %v", len(items), err)
	}
}

// Bodies that grow and shrink make SQLite move rows between pages, which is
// when it leaves copies behind.
func TestScrubLeavesNoCopyOfReplacedBodies(t *testing.T) {
	const items = 1500
	folder, random := t.TempDir(), rand.New(rand.NewPCG(4, 2))
	table := open(t, folder)
	write := func(body func(n int) string) {
		var tx store.Tx
		for _, n := range random.Perm(items) {
			if text := body(n); text != "" {
				tx.Puts = append(tx.Puts, numberedItem(n, text))
			}
			if tx.Len() == store.MaxTxActions {
				must(t, table.Transact(t.Context(), tx))
				tx = store.Tx{}
			}
		}
		must(t, table.Transact(t.Context(), tx))
	}
	words := func(n int) string { return fmt.Sprintf("<%s %d>", []string{"secret", "public"}[n%2], n) }
	for range 4 {
		write(func(n int) string { return strings.Repeat(words(n), 1+random.IntN(1+random.IntN(1+random.IntN(200)))) })
	}
	write(func(n int) string { return []string{"erased", ""}[n%2] })
	must(t, table.Scrub(t.Context()))

	if left := regexp.MustCompile(`<secret \d+>`).FindAll(contents(t, folder), -1); len(left) > 0 {
		t.Errorf("%d copies are left, such as %s", len(left), left[0])
	}
	var verdict string
	must(t, table.db.QueryRow("PRAGMA integrity_check").Scan(&verdict))
	if verdict != "ok" {
		t.Fatal(verdict)
	}
	for n := range items {
		got, err := table.Get(t.Context(), numberedItem(n, "").Item.Key)
		must(t, err)
		if rest := strings.ReplaceAll(string(got[0].Body), words(n), ""); rest != []string{"erased", ""}[n%2] {
			t.Fatalf("item %d now holds %q", n, got[0].Body)
		}
	}
}

func TestScrubOutwaitsAnotherReaderWhileWritesGoOn(t *testing.T) {
	folder := t.TempDir()
	table := open(t, folder)
	must(t, table.Put(t.Context(), numberedItem(1, "secret")))
	backup, err := open(t, folder).db.Query("SELECT * FROM items")
	must(t, err)
	defer backup.Close()
	if !backup.Next() {
		t.Fatal(backup.Err())
	}
	must(t, table.Put(t.Context(), numberedItem(1, "erased")))
	if done, err := table.tryTruncate(); done || err != nil {
		t.Fatalf("truncated under a reader: %v, %v", done, err)
	}

	scrubbed := make(chan error)
	go func() { scrubbed <- table.Scrub(t.Context()) }()
	must(t, table.Put(t.Context(), numberedItem(2, "meanwhile")))
	must(t, errors.Join(backup.Close(), <-scrubbed))
	if bytes.Contains(contents(t, folder), []byte("secret")) {
		t.Error("the replaced body is still there")
	}
}

func TestARestoredFileHoldsNoLaterMarkHoweverMuchIsWrittenToIt(t *testing.T) {
	folder, restored := t.TempDir(), t.TempDir()
	live := open(t, folder)
	write := func(table *Table, marks ...string) store.History {
		if err := table.Put(t.Context(), numberedItem(1, "x")); err != nil {
			t.Fatal(err)
		}
		history, err := table.History(t.Context(), marks)
		if err != nil {
			t.Fatal(err)
		}
		return history
	}
	before := write(live)
	if err := os.CopyFS(restored, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	after := write(live)
	if !write(open(t, folder), before.Mark, after.Mark).Held {
		t.Error("a second process does not hold the marks of the first")
	}
	copied := open(t, restored)
	for range 3 {
		if !write(copied, before.Mark).Held || write(copied, after.Mark).Held {
			t.Fatal("the copy must hold the mark from before it, and not the one from after")
		}
	}
}
