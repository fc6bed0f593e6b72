package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/memstore"
)

const (
	goodSale = `{"local_id":"good","occurred_at":"2026-03-01T09:00:00Z","total":12.50}`
	badSale  = `{"local_id":"bad","occurred_at":"03/01/2026","total":12.50}`
)

// counter is a shop's till: a folder, and the real service behind a network
// that can show a login page.
type counter struct {
	*testing.T
	home        string
	portalPages atomic.Int32 // How many more requests get the login page.
}

type noDeriver struct{}

func (noDeriver) Wake(context.Context, []store.Run) error { return nil }

func newCounter(t *testing.T) *counter {
	c := &counter{T: t, home: t.TempDir()}
	verifier, err := auth.New(tillSigner)
	c.check(err)
	uploads := service.Uploads(service.Config{
		Table: memstore.NewTable(), Archive: memstore.NewArchive(), Waker: noDeriver{}, Verifier: verifier, Log: slog.New(slog.DiscardHandler),
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.portalPages.Add(-1) >= 0 {
			fmt.Fprint(w, "<html>Sign in</html>")
			return
		}
		uploads.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(name, c.home)
	}
	t.Setenv("COUNTERFOIL_URL", server.URL)
	c.signIn("acme")
	return c
}

var tillSigner = auth.Config{Secrets: []string{strings.Repeat("s", 32)}}

func (c *counter) signIn(account string) { c.signInAs(auth.Device, account) }

func (c *counter) signInAs(role auth.Role, account string) {
	token, err := tillSigner.Sign(auth.Principal{Subject: "till", Account: account, Branch: "north", Role: role}, time.Now().Add(time.Hour))
	c.check(err)
	c.Setenv("COUNTERFOIL_TOKEN", token)
}

func (c *counter) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *counter) start(ctx context.Context, stdin string, args []string) (status int, output string) {
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&out)
	return execute(ctx, root), out.String()
}

// run checks a command's exit status and a part of its output. An underscore
// in the line stands for a space within an argument.
func (c *counter) run(stdin, line string, wantStatus int, want string) string {
	c.Helper()
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "_", " ")
	}
	status, output := c.start(c.Context(), stdin, args)
	if status != wantStatus || !strings.Contains(output, want) {
		c.Fatalf("%s: status %d and %s; want %d and %s", line, status, output, wantStatus, want)
	}
	return output
}

func TestAStuckRowIsSeenAndSettledFromTheCommandLine(t *testing.T) {
	c := newCounter(t)
	rows := goodSale + badSale + strings.Replace(badSale, "bad", "held", 1) + strings.Replace(badSale, "bad", "test", 1)
	c.run(rows, "outbox add --db o.db --kind sale -", 0, "added 4 rows")
	c.run(rows, "outbox add --db o.db --kind sale - --json", 0, `{"added":0}`)
	c.run("", "outbox sync --db o.db", 3, `sale bad is stuck: occurred_at "03/01/2026"`)
	c.run("", "outbox status --db o.db", 0, `{"pending":0,"stuck":3,"sent":1}`)
	var listed []outbox.Row
	c.check(json.Unmarshal([]byte(c.run("", "outbox list --db o.db --state stuck --json", 0, "")), &listed))
	if len(listed) != 3 || listed[0].ID != "bad" || listed[0].Kind != "sale" || listed[0].State != "stuck" || listed[0].Attempts != 1 {
		t.Errorf("listed %+v", listed)
	}
	c.run("", "outbox list --db o.db --state pending", 0, "[]")
	c.run("", "outbox retry --db o.db bad held", 0, "queued 2 rows")
	c.run("", "outbox retry --db o.db --all", 0, "queued 1 row")
	c.run("", "outbox retry --db o.db good", 1, "already sent")
	c.run("", "outbox sync --db o.db --json", 3, `{"pending":0,"stuck":3,"sent":1}`)

	mended := strings.Replace(goodSale, "good", "mended", 1)
	c.run(mended+mended, "outbox amend --db o.db bad - --why typo", 1, "exactly one")
	c.run(mended, "outbox amend --db o.db bad - --why typo", 0, "amended 1 row")
	c.run("", "outbox mark-sent --db o.db held --why keyed_in", 0, "marked 1 row")
	c.run("", "outbox discard --db o.db test --why a_test", 0, "discarded 1 row")
	c.run("", "outbox sync --db o.db", 0, "3 sent, 0 pending, 0 stuck")
	c.run("", "outbox history --db o.db mended", 0, `"action":"amend","detail":"typo","oldId":"bad"`)
	c.run("", "outbox history --db o.db nothing", 1, "not in this outbox")

	c.run("", "outbox resend --db o.db --run nothing", 1, "not in this outbox")
	c.run("", "outbox resend --db o.db --all", 0, "queued 2 rows")
	c.run("", "outbox sync --db o.db", 0, "3 sent")
	c.run("", "outbox prune --db o.db", 0, "pruned 0 rows")
	c.run("", "outbox prune --db o.db --now 2999-01-01T00:00:00Z", 0, "pruned 2 rows")
	c.run("", "outbox status --db o.db", 0, `{"pending":0,"stuck":0,"sent":1}`)
}

func TestAnIDThatSeveralRowsShareIsNotGuessedAt(t *testing.T) {
	c := newCounter(t)
	c.run(goodSale, "outbox add --db o.db --kind sale -", 0, "")
	c.run(goodSale, "outbox add --db o.db --kind stock-movement -", 0, "")
	c.run("", "outbox discard --db o.db good --why x", 1, "choose one with --kind or --run")
	c.run("", "outbox discard --db o.db good --why x --kind stock-movement", 0, "")
	c.run("", "outbox sync --db o.db", 0, "1 sent")
}

func TestWrongUsageOfOutboxCommands(t *testing.T) {
	c := newCounter(t)
	c.run("", "outbox status --db typo.db", 1, "there is no outbox")
	c.run("", "outbox add --db o.db -", 0, "holds no rows")
	for line, want := range map[string]string{
		"outbox status":                                  "--db",
		"outbox add --db o.db --kind Sale -":             "no name of a kind",
		"outbox list --db o.db --state lost":             "pending|stuck",
		"outbox retry --db o.db":                         "--all",
		"outbox retry --db o.db a --all":                 "--all",
		"outbox resend --db o.db":                        "--run",
		"outbox discard --db o.db a --why _":             "--why",
		"outbox prune --db o.db --now tomorrow":          `--now "tomorrow"`,
		"outbox sync --db o.db --url http://remote.test": "--allow-http",
	} {
		c.run("", line, 2, want)
	}
}

func TestABadInputIsNamedByFileAndLineAndQueuesNothing(t *testing.T) {
	c := newCounter(t)
	var zipped bytes.Buffer
	zw := gzip.NewWriter(&zipped)
	fmt.Fprint(zw, "\ufeff"+goodSale+"\r\n\r\n"+badSale)
	c.check(zw.Close())
	for name, file := range map[string]struct{ text, want string }{
		"cut.jsonl":      {goodSale + "\n\n" + badSale[:30] + "\n", "cut.jsonl:3: not JSON"},
		"anonymous.json": {"[\n" + goodSale + ",\n{}]", `anonymous.json:3: unreadable row: it has no "local_id"`},
		"twice.jsonl":    {goodSale + "\n" + strings.Replace(badSale, "bad", "good", 1), `twice.jsonl:2: sale "good" is already queued with other content`},
		"latin1.jsonl":   {goodSale + "\n{\"local_id\":\"caf\xe9\"}", "latin1.jsonl:2: unreadable row: it is not UTF-8"},
		"cut.gz":         {zipped.String()[:zipped.Len()-4], "cut.gz:3: read: unexpected EOF"},
		"plain.gz":       {goodSale, "inflate plain.gz"},
	} {
		c.check(os.WriteFile(name, []byte(file.text), 0o600))
		c.run("", "outbox add --db o.db --kind sale "+name, 1, file.want)
	}
	c.run("", "outbox status --db o.db", 0, `"pending":0`)
	c.check(os.WriteFile("ventes d'été.JSONL.GZ", zipped.Bytes(), 0o600))
	c.run("", "outbox add --db o.db --kind sale ventes_d'été.JSONL.GZ", 0, "added 2 rows")
}

func TestSendKeepsItsOutboxOnlyWhileRowsAreLeft(t *testing.T) {
	c := newCounter(t)
	c.run(goodSale, "send --kind sale -", 0, "1 sent")
	c.run("{", "send --kind sale -", 1, "nothing was queued")
	c.check(filepath.WalkDir(c.home, func(path string, _ os.DirEntry, err error) error {
		if strings.Contains(filepath.Base(path), "send-") {
			t.Errorf("%s was left behind", path)
		}
		return err
	}))
	c.portalPages.Store(1)
	output := c.run(goodSale, "send --kind sale -", 3, "login page")
	kept := regexp.MustCompile(`kept in (.*)`).FindStringSubmatch(output)[1]
	if status, output := c.start(t.Context(), "", []string{"outbox", "sync", "--db", kept}); status != 0 || !strings.HasPrefix(output, "1 sent") {
		t.Errorf("status %d and %s", status, output)
	}
}

func TestRetryForOutlastsAPortal(t *testing.T) {
	c := newCounter(t)
	c.portalPages.Store(1)
	c.run(goodSale+badSale, "send --kind sale --retry-for 1m -", 3, "1 sent, 0 pending, 1 stuck")
}

func TestWatchSendsWhatAnotherCommandAdds(t *testing.T) {
	c := newCounter(t)
	ctx, interrupt := context.WithTimeout(t.Context(), 30*time.Second)
	defer interrupt()
	ended := make(chan int)
	go func() {
		status, _ := c.start(ctx, "", []string{"outbox", "sync", "--watch", "--db", "o.db"})
		ended <- status
	}()
	c.run(goodSale, "outbox add --db o.db --kind sale -", 0, "")
	for tick := time.Tick(50 * time.Millisecond); !strings.Contains(c.run("", "outbox status --db o.db", 0, ""), `"sent":1`); <-tick {
		c.check(ctx.Err())
	}
	interrupt()
	if status := <-ended; status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestProgressBarFills(t *testing.T) {
	if got, want := (progressBar{total: 600}).line(200), "[##########                    ] 200/600 rows sent"; got != want {
		t.Errorf("got %q", got)
	}
}
