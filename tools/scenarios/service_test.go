package scenarios

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// service is a "counterfoil serve" process and its data folder.
type service struct {
	*testing.T
	folder, secret string
	reader         string // An owner's token for the account acme.
	process        *exec.Cmd
	address        atomic.Pointer[url.URL] // It changes at each start.
}

func startService(t *testing.T) *service {
	s := &service{T: t, folder: filepath.Join(t.TempDir(), "data"), secret: rand.Text() + rand.Text()}
	s.reader = s.token("acme", "owner")
	s.start()
	return s
}

func (s *service) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.Context(), counterfoil, append(args, "--data", s.folder)...)
	cmd.Env = append(cleanEnvironment(), "COUNTERFOIL_JWT_SECRET="+s.secret)
	return cmd
}

func (s *service) token(account, role string) string {
	s.Helper()
	out, err := s.command("token", "--account", account, "--branch", "north", "--role", role).Output()
	must(s.T, err)
	return strings.TrimSpace(string(out))
}

func (s *service) start() {
	s.Helper()
	process := s.command("serve", "--quiet", "--listen", "127.0.0.1:0")
	stdout, err := process.StdoutPipe()
	must(s.T, errors.Join(err, process.Start()))
	s.Cleanup(func() { _ = process.Wait() }) // The test's context has killed it.
	var printed string
	_, err = fmt.Fscanf(stdout, "Counterfoil is listening on %s\n", &printed)
	must(s.T, err)
	address, err := url.Parse(printed)
	must(s.T, err)
	s.process = process
	s.address.Store(address)
}

// whileStopped stops the service, does work on its folder, and starts it again.
func (s *service) whileStopped(work func() error) {
	s.Helper()
	must(s.T, errors.Join(s.process.Process.Signal(syscall.SIGTERM), s.process.Wait()))
	must(s.T, work())
	s.start()
}

// backUp copies the data folder. It returns a function that restores the copy as
// docs/deployment.md says to, and that may be called any number of times.
func (s *service) backUp() (restore func()) {
	s.Helper()
	backup := filepath.Join(s.TempDir(), "backup")
	s.whileStopped(func() error { return os.CopyFS(backup, os.DirFS(s.folder)) })
	return func() {
		replaced := filepath.Join(s.TempDir(), "replaced")
		s.whileStopped(func() error {
			if err := errors.Join(os.Rename(s.folder, replaced), os.CopyFS(s.folder, os.DirFS(backup))); err != nil {
				return err
			}
			if out, err := s.command("janitor", "--repeat-erasures", replaced).CombinedOutput(); err != nil {
				return fmt.Errorf("repeat the erasures: %w\n%s", err, out)
			}
			return os.RemoveAll(replaced)
		})
	}
}

// list reads every page of a route, and returns the entries of its named list.
func list[Entry any](s *service, token, route, name string) []Entry {
	s.Helper()
	var all []Entry
	path, rawQuery, _ := strings.Cut(route, "?")
	query, err := url.ParseQuery(rawQuery)
	must(s.T, err)
	for {
		request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.address.Load().String()+path+"?"+query.Encode(), nil)
		must(s.T, err)
		request.Header.Set("Authorization", "Bearer "+token)
		reply, err := http.DefaultClient.Do(request)
		must(s.T, err)
		body, err := io.ReadAll(reply.Body)
		must(s.T, errors.Join(err, reply.Body.Close()))
		if reply.StatusCode != http.StatusOK {
			s.Fatalf("GET %s: %d %s", route, reply.StatusCode, body)
		}
		var page map[string]json.RawMessage
		var entries []Entry
		must(s.T, errors.Join(json.Unmarshal(body, &page), json.Unmarshal(page[name], &entries)))
		all = append(all, entries...)
		var cursor string
		if json.Unmarshal(page["nextCursor"], &cursor) != nil || cursor == "" {
			return all
		}
		query.Set("cursor", cursor)
	}
}

// fields is a row, with each value as it is spelled.
type fields map[string]json.RawMessage

func (f fields) id() string { return string(f["id"]) + string(f["local_id"]) }

// holds fails the test unless the service has exactly these rows of their
// kind, with every value spelled as it was queued.
func (s *service) holds(want rows) {
	s.Helper()
	listed := list[fields](s, s.reader, want.kind.route, want.kind.list)
	if len(listed) != len(want.lines) {
		s.Fatalf("the service holds %d rows of kind %s, want %d", len(listed), want.kind.name, len(want.lines))
	}
	held := map[string]fields{}
	for _, row := range listed {
		held[row.id()] = row
	}
	for _, line := range want.lines {
		var queued fields
		must(s.T, json.Unmarshal([]byte(line), &queued))
		for _, name := range slices.Sorted(maps.Keys(queued)) {
			if got := held[queued.id()][name]; string(got) != string(queued[name]) {
				s.Fatalf("%s of row %s is held as %s, and was queued as %s", name, queued.id(), got, queued[name])
			}
		}
	}
}
