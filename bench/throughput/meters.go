package throughput

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/stats"
	"github.com/counterfoil/counterfoil/bench/workload"
)

// groupRawEvents answers workload.MonthByDay from the raw events.
const groupRawEvents = `SELECT count(*) FROM (
	SELECT date_trunc('day', occurred_at, 'UTC'), type, payload::json->>'nodeType', count(*), sum((payload::json#>>'{output,amount}')::numeric)
	FROM events WHERE account = $1 AND type IN ('NodeStarted', 'NodeFinished') AND occurred_at < $2 GROUP BY 1, 2, 3) AS cells`

func (s server) declare(t testing.TB, declarations []workload.Declaration) {
	for _, d := range declarations {
		process.Check(t, s.do(device.Declare(t.Context(), s.url, d.Path, d.Body), io.Discard))
	}
}

// MeterRead returns the median time for a month by day and ten groups: from serve's meter, and from PostgreSQL's raw events.
func MeterRead(t *testing.T, postgresBin string, events int) (ours, theirs time.Duration) {
	bodies := workload.AMonth(events).Bodies()
	t.Run("serve", func(t *testing.T) {
		s := startServe(t, process.Build(t, ".", "./cmd/counterfoil"))
		s.declare(t, workload.FiveMeters)
		s.load(t, bodies)
		s.awaitDerived(t, events)
		time.Sleep(time.Minute) // For the janitor's next pass.
		ours = medianTime(t, func() int {
			var reply bytes.Buffer
			var answer struct{ Rows []json.RawMessage }
			process.Check(t, s.do(device.Request(t.Context(), http.MethodGet, s.url+workload.MonthByDay, nil), &reply))
			process.Check(t, json.Unmarshal(reply.Bytes(), &answer))
			return len(answer.Rows)
		})
	})
	t.Run("postgres", func(t *testing.T) {
		db := startPostgres(t, postgresBin)
		db.serve(t, exec.Command(process.Build(t, "bench", "./cmd/pgserve"))).load(t, bodies)
		_, err := db.conn.Exec(t.Context(), "VACUUM ANALYZE")
		process.Check(t, err)
		theirs = medianTime(t, func() (rows int) {
			process.Check(t, db.conn.QueryRow(t.Context(), groupRawEvents, device.Account, workload.Began.AddDate(0, 0, workload.MonthDays)).Scan(&rows))
			return rows
		})
	})
	return ours, theirs
}

func medianTime(t *testing.T, read func() (rows int)) time.Duration {
	times := make([]time.Duration, 3)
	for i := range times {
		began := time.Now()
		if rows := read(); rows != workload.MonthByDayRows {
			t.Fatalf("the answer has %d rows, not %d", rows, workload.MonthByDayRows)
		}
		times[i] = time.Since(began)
	}
	return stats.Median(times)
}
