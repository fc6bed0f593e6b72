package throughput

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// nobody runs PostgreSQL when the benchmark is run by root, which it refuses.
const nobody = 65534

// FindPostgres returns the folder that holds initdb and postgres: the one given,
// or the one that pg_config names, or the one on PATH.
func FindPostgres(given string) (string, error) {
	folders := []string{given}
	if given == "" {
		configured, _ := exec.Command("pg_config", "--bindir").Output() // Without it, PATH is next.
		folders = append([]string{strings.TrimSpace(string(configured))}, filepath.SplitList(os.Getenv("PATH"))...)
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, "initdb")); err == nil {
			return filepath.Abs(folder)
		}
	}
	return "", fmt.Errorf("no initdb in %q: install PostgreSQL, and give its bin folder as POSTGRES", folders)
}

type postgres struct {
	*process.Process
	url  string
	conn *pgx.Conn
}

// startPostgres makes an empty cluster that listens only on a socket in its own folder.
func startPostgres(t testing.TB, bin string) postgres {
	dir, err := os.MkdirTemp("", "bench-postgres") // Another user cannot enter t.TempDir.
	process.Check(t, err)
	t.Cleanup(func() { process.Check(t, os.RemoveAll(dir)) })
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		process.Check(t, os.Chown(dir, nobody, nobody))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append(args, "-D", dir)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: user}
		return cmd
	}
	process.Run(t, command("initdb", "--username=bench", "--auth=trust", "--encoding=UTF8"))
	// With this much memory and WAL, no page is evicted and no checkpoint falls in a round.
	db := postgres{
		Process: process.Start(t, command("postgres", "-k", dir, "-p", "5432", "--listen_addresses=",
			"--fsync=on", "--synchronous_commit=on", "--shared_buffers=1GB", "--max_wal_size=8GB")),
		url: fmt.Sprintf("host=%s port=5432 user=bench dbname=postgres", dir),
	}
	for deadline := time.Now().Add(time.Minute); db.conn == nil; time.Sleep(50 * time.Millisecond) {
		if db.conn, err = pgx.Connect(t.Context(), db.url); time.Now().After(deadline) {
			process.Check(t, err)
		}
	}
	t.Cleanup(func() { db.conn.Close(context.Background()) })
	return db
}

func (db postgres) version(t testing.TB) (version string) {
	process.Check(t, db.conn.QueryRow(t.Context(), "SELECT split_part(current_setting('server_version'), ' ', 1)").Scan(&version))
	return version
}

func (db postgres) serve(t testing.TB, pgserve *exec.Cmd) server {
	pgserve.Env = []string{fmt.Sprintf("DATABASE_URL=%s pool_max_conns=%d", db.url, Clients)}
	return start(t, pgserve)
}

// round uploads bodies through pgserve, and stops both servers. Each of counts is
// a query that must then give the number of events.
func (db postgres) round(t testing.TB, pgserve *exec.Cmd, bodies [][]byte, counts ...string) Round {
	s := db.serve(t, pgserve)
	round := s.load(t, bodies)
	for _, query := range counts {
		var got int
		process.Check(t, db.conn.QueryRow(t.Context(), query).Scan(&got))
		if want := len(bodies) * wire.MaxEntries; got != want {
			t.Fatalf("%s gives %d, want %d", query, got, want)
		}
	}
	round.CPUPerBatch = (s.Stop() + db.Stop()) / time.Duration(len(bodies))
	return round
}
