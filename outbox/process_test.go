package outbox_test

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

// The test binary doubles as an app, so that a real process can be killed.
func TestMain(m *testing.M) {
	if os.Getenv("OUTBOX_TEST_APP") != "" {
		app(os.Args[1], os.Args[2], os.Args[3])
		return
	}
	m.Run()
}

// app syncs once or, given a prefix, appends and uploads until it is killed,
// and prints each id once its append has returned.
func app(path, url, prefix string) {
	ctx := context.Background()
	box := must(outbox.Open(path, ofAcme))
	up := must(outbox.NewUploader(box, outbox.UploaderOptions{URL: url, Token: outbox.StaticToken(tokenOf("acme", "north"))}))
	if prefix == "" {
		ok(must(up.Sync(ctx)).Failure)
		return
	}
	go func() { ok(up.Run(ctx)) }()
	for i := 0; ; i++ {
		id := fmt.Sprint(prefix, i)
		ok(box.Add(ctx, outbox.Sale, []byte(sale(id))))
		fmt.Println(id)
	}
}

func (d *device) app(url, prefix string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), os.Args[0], d.path, url, prefix)
	cmd.Env, cmd.Stderr = append(os.Environ(), "OUTBOX_TEST_APP=1"), os.Stderr
	return cmd
}

func TestNoAppendThatReturnedIsLostToAKill(t *testing.T) {
	d := newDevice(t)
	ok(d.box.Close()) // Each app must recover the file by itself.
	var returned []string
	for round := range 9 {
		var victim atomic.Pointer[os.Process]
		kill := func() {
			if process := victim.Load(); process != nil {
				_ = process.Kill()
			}
		}
		moment := []string{"appending", "before the store", "after the store"}[round%3]
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if moment != "before the store" {
				d.service.ServeHTTP(w, r)
			}
			if moment != "appending" && r.URL.Path == "/v1/sales:push" {
				kill()
			}
		}))
		cmd := d.app(server.URL, fmt.Sprint(round, "-"))
		lines := bufio.NewScanner(must(cmd.StdoutPipe()))
		ok(cmd.Start())
		for n := 1; lines.Scan(); n++ {
			returned = append(returned, lines.Text())
			victim.Store(cmd.Process)
			if moment == "appending" && n == 20+round {
				kill()
			}
		}
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() == 2 || err == nil {
			t.Fatalf("the app ended by itself: %v", err)
		}
		server.Close()
	}
	d.start(outbox.Options{})
	d.sync()
	all := fmt.Sprintf("%s", held(d.service, d.token, "/v1/sales"))
	for _, id := range returned {
		if n := strings.Count(all, `"`+id+`"`); n != 1 {
			t.Errorf("the service holds %d of %s", n, id)
		}
	}
	d.wantCounts(0, 0, strings.Count(all, "local_id"))
}

func TestTwoProcessesMaySyncOneFile(t *testing.T) {
	d := newDevice(t)
	d.add(outbox.Sale, append(sales(1000), invalidSale("bad"))...)
	// Neither is answered until both have a batch in flight.
	var both sync.WaitGroup
	var requests atomic.Int32
	both.Add(2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= 2 {
			both.Done()
			both.Wait()
		}
		d.service.ServeHTTP(w, r)
	}))
	defer server.Close()
	first, second := d.app(server.URL, ""), d.app(server.URL, "")
	ok(first.Start())
	ok(second.Run())
	ok(first.Wait())
	d.wantCounts(0, 1, 1000)
	d.wantHeld("/v1/sales", 1000)
	d.wantHistory("s1", outbox.ActionSent)
}
