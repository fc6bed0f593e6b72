// Command pgserve is alternative D: Counterfoil's token check, decoding and
// acknowledgment, in front of one multi-row INSERT into PostgreSQL. It calls any
// entry with a held key a duplicate without comparing it. With --derive it is
// alternative E, which also keeps run summaries and monthly usage.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A partitioned table's key must hold the column that it is partitioned by. It
// is the only index, and the payload is not parsed again: both favour PostgreSQL.
const schema = `CREATE TABLE events (
	occurred_at timestamptz NOT NULL,
	id          uuid NOT NULL,
	seq         integer NOT NULL,
	account     text COLLATE "C" NOT NULL,
	run_id      text COLLATE "C" NOT NULL,
	type        text NOT NULL,
	payload     text,
	PRIMARY KEY (account, run_id, seq, occurred_at)
) PARTITION BY RANGE (occurred_at);
CREATE TABLE events_other PARTITION OF events DEFAULT;`

const insert = `INSERT INTO events (account, run_id, seq, id, type, occurred_at, payload)
SELECT $1, * FROM unnest($2::text[], $3::integer[], $4::uuid[], $5::text[], $6::timestamptz[], $7::text[])
ON CONFLICT DO NOTHING RETURNING id`

var (
	storeNothing = flag.Bool("store-nothing", false, "acknowledge without a database, to measure all else")
	derive       = flag.Bool("derive", false, "also keep run summaries and monthly usage")
)

func main() {
	flag.Parse()
	debug.SetGCPercent(400) // As serve does.
	log.Fatal(serve(context.Background()))
}

func serve(ctx context.Context) error {
	trust, err := auth.FromEnv(os.Getenv)
	if err != nil {
		return err
	}
	verifier, errAuth := auth.New(trust)
	listener, errListen := net.Listen("tcp", "127.0.0.1:0")
	s := service{verifier: verifier, log: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	if !*storeNothing {
		s.db, err = connect(ctx, os.Getenv("DATABASE_URL"))
	}
	if err := errors.Join(errAuth, errListen, err); err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	return http.Serve(listener, s)
}

func connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	db, err := pgxpool.New(ctx, url)
	if err != nil {
		return nil, err
	}
	tables := schema + derivedSchema
	for week := range 4 {
		from := workload.Began.AddDate(0, 0, 7*week)
		tables += fmt.Sprintf("CREATE TABLE events_%d PARTITION OF events FOR VALUES FROM ('%s') TO ('%s');",
			week, wire.FormatTime(from), wire.FormatTime(from.AddDate(0, 0, 7)))
	}
	_, err = db.Exec(ctx, tables)
	return db, err
}

type service struct {
	verifier auth.Verifier
	db       *pgxpool.Pool
	log      *slog.Logger
}

func (s service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := s.append(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.WriteHeader(ack.Status(reply))
	s.log.Info("request", "path", r.URL.Path, "error", json.NewEncoder(w).Encode(reply))
}

func (s service) append(r *http.Request) (wire.Ack, error) {
	who, err := s.verifier.Verify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil {
		return wire.Ack{}, err
	}
	body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, wire.MaxBodyBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return wire.Ack{}, err
	}
	entries, _, err := decode.Upload(body.Bytes(), decode.Events)
	if err != nil {
		return wire.Ack{}, err
	}
	stored, err := s.store(r.Context(), who.Account, entries)
	results := make([]ack.Result, len(entries))
	for i, e := range entries {
		results[i] = ack.Result{ID: e.SpelledID, Key: string(e.Event.ID[:]), Fate: ack.Duplicate}
		if stored[e.Event.ID] {
			results[i].Fate = ack.Accepted
		}
	}
	return ack.Build(results), err
}

// store sends each column as one binary array, to a statement that is prepared once.
func (s service) store(ctx context.Context, account string, entries []decode.Event) (map[[16]byte]bool, error) {
	if s.db == nil {
		return nil, nil
	}
	n := len(entries)
	runs, seqs, ids := make([]string, n), make([]int32, n), make([]pgtype.UUID, n)
	types, times, payloads := make([]string, n), make([]time.Time, n), make([]string, n)
	for i, e := range entries {
		if e.Rejection != nil {
			return nil, e.Rejection
		}
		runs[i], seqs[i], ids[i] = e.RunID, int32(e.Event.Seq), pgtype.UUID{Bytes: e.Event.ID, Valid: true}
		types[i], times[i], payloads[i] = e.Event.Type, time.UnixMilli(e.Event.Millis), string(e.Event.Payload)
	}
	stored := make(map[[16]byte]bool, n)
	collect := func(rows pgx.Rows) error {
		var id pgtype.UUID
		_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
			stored[id.Bytes] = true
			return nil
		})
		return err
	}
	// The pool drops a connection that is given back inside a transaction, which rolls that back.
	return stored, s.db.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		var first, second pgx.Batch // Each is one round trip.
		if *derive {
			first.Queue("BEGIN")
		}
		first.Queue(insert, account, runs, seqs, ids, types, times, payloads).Query(collect)
		if err := conn.SendBatch(ctx, &first).Close(); err != nil || !*derive {
			return err
		}
		queueUpserts(&second, account, slices.DeleteFunc(slices.Clone(entries), func(e decode.Event) bool { return !stored[e.Event.ID] }))
		second.Queue("COMMIT")
		return conn.SendBatch(ctx, &second).Close()
	})
}
