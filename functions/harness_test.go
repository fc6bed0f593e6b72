//go:build aws

package functions

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

// The tests share these, and each deploys a stack of its own.
var (
	services *localaws.Services
	binaries string
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if binaries, err = os.MkdirTemp("", "counterfoil-lambdas-"); err != nil {
		return err
	}
	defer os.RemoveAll(binaries)
	if err := localaws.Build(context.Background(), binaries); err != nil {
		return err
	}
	if services, err = localaws.Start(context.Background()); err != nil {
		return err
	}
	defer services.Close()
	m.Run()
	return nil
}

// world is a deployed stack, seen through its gateway by an admin of account demo.
type world struct {
	*testing.T
	stack     *localaws.Stack
	functions localaws.Invoker
	token     string
	log       *syncBuffer
}

func deploy(t *testing.T, parameters map[string]string) *world {
	w := &world{T: t, stack: services.DeployFor(t, localaws.Options{Parameters: parameters}), log: &syncBuffer{}}
	var err error
	w.token, err = w.stack.Token(auth.Principal{Subject: "tester", Account: "demo", Branch: "north", Role: auth.Admin})
	w.must(err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the functions logged:\n%.8000s", w.log)
		}
	})
	return w
}

// onBinaries runs the real binaries under the Lambda emulator.
func onBinaries(t *testing.T, parameters map[string]string) *world {
	w := deploy(t, parameters)
	functions := w.stack.Launch(binaries, w.log)
	t.Cleanup(functions.Close)
	w.functions = functions
	return w
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// request takes headers as names and values in turn.
func (w *world) request(ctx context.Context, method, path, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+w.token)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply := httptest.NewRecorder()
	w.stack.Gateway(w.functions).ServeHTTP(reply, r)
	return reply
}

func (w *world) expect(status int, method, path, body string, headers ...string) string {
	w.Helper()
	reply := w.request(w.Context(), method, path, body, headers...)
	if reply.Code != status {
		w.Fatalf("%s %s: got %d %.500s, want %d", method, path, reply.Code, reply.Body, status)
	}
	return reply.Body.String()
}

func (w *world) get(path string) string {
	w.Helper()
	return w.expect(http.StatusOK, http.MethodGet, path, "")
}

func (w *world) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%s is not in %.1000s", part, text)
		}
	}
}

// upload checks an acknowledgment's status and how many ids it lists as accepted, duplicates and retry.
func (w *world) upload(body string, status int, want [3]int, headers ...string) {
	w.Helper()
	ack := w.acknowledgment(strings.NewReader(w.expect(status, http.MethodPost, wire.EventsPath, body, headers...)))
	if got := [3]int{len(ack.Accepted), len(ack.Duplicates), len(ack.Retry)}; got != want || len(ack.Received) != want[0]+want[1] {
		w.Fatalf("accepted, duplicates and retry are %v, want %v: %+v", got, want, ack)
	}
}

func (w *world) acknowledgment(body io.Reader) (ack wire.Ack) {
	w.Helper()
	if err := json.NewDecoder(body).Decode(&ack); err != nil {
		w.Errorf("not an acknowledgment: %v", err)
	}
	return ack
}

func (w *world) invoke(function, event string) string {
	w.Helper()
	reply, err := w.functions.Invoke(w.Context(), function, []byte(event))
	w.must(err)
	return string(reply)
}

// janitor feeds each reply back in, as scripts/janitor-task does.
func (w *world) janitor(task string) {
	w.Helper()
	for range 100 {
		if task = w.invoke(localaws.Janitor, task); strings.Contains(task, `"done":true`) {
			w.contains(task, `"ok":true`)
			return
		}
	}
	w.Fatalf("the janitor never finished: %s", task)
}

func (w *world) drain() {
	w.Helper()
	w.must(w.tryDrain())
}

func (w *world) tryDrain() error {
	return cmp.Or(w.stack.AwaitDelayed(w.Context()), w.stack.Drain(w.Context(), w.functions))
}

// usageIs checks the totals of runs made by batch.
func (w *world) usageIs(runs, events int) {
	w.Helper()
	totals := fmt.Sprintf(`"runs":%d,"events":%d,"steps":%d`, runs, events, events-runs)
	w.contains(w.get("/v1/usage"), `{"months":[{"month":"2026-03",`+totals+`}]}`)
}

// batch is an upload of seqs first to last of each run. Seq 1 starts a run, and every other is a step.
func batch(first, last int, runs ...string) string {
	var entries []string
	for _, run := range runs {
		for seq := first; seq <= last; seq++ {
			kind := "NodeFinished"
			if seq == 1 {
				kind = "RunStarted"
			}
			entries = append(entries, fmt.Sprintf(
				`{"id":"%08x-0000-4000-8000-%012x","runId":%q,"seq":%d,"type":%q,"occurredAt":"2026-03-01T02:30:00Z","payload":%s}`,
				seq, run[max(0, len(run)-6):], run, seq, kind, payload))
		}
	}
	return `{"events":[` + strings.Join(entries, ",") + `]}`
}

const payload = `{"order":9007199254740995,"price":12.50}`
