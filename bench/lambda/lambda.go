package lambda

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/bench/process"
	"github.com/counterfoil/counterfoil/bench/stats"
	"github.com/counterfoil/counterfoil/bench/workload"
	"github.com/counterfoil/counterfoil/shared/service/upkeep"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

// ColdStarts returns the median start-up of the empty function, of the SDK's clients alone and of batchappend, taken in turns.
func ColdStarts(t *testing.T, services *localaws.Services, rounds int) (empty, clients, ours time.Duration) {
	environ := services.DeployFor(t, localaws.Options{}).Environ(localaws.BatchAppend)
	binaries := [3]string{process.Build(t, "bench", "./cmd/empty"), process.Build(t, "bench", "./cmd/clients"), process.Build(t, ".", "./functions/batchappend")}
	var took [3][]time.Duration
	for range rounds {
		for i, binary := range binaries {
			in := start(t, binary, environ)
			in.Stop()
			took[i] = append(took[i], in.started)
		}
	}
	return stats.Median(took[0]), stats.Median(took[1]), stats.Median(took[2])
}

// Peak is the most resident memory that a function held.
type Peak struct {
	Function string
	MB       float64
}

// Memory takes requests of 4 MiB through one copy of each function: upload, derive, archive, replay and read.
func Memory(t *testing.T, services *localaws.Services) []Peak {
	stack := services.DeployFor(t, localaws.Options{Secret: device.Secret, Parameters: map[string]string{"Archive": "enabled", "HotDays": "0"}})
	names := []string{localaws.BatchAppend, localaws.Derive, localaws.Janitor, localaws.Query}
	var all []*instance
	for i, id := range names {
		names[i] = strings.ToLower(strings.TrimSuffix(id, "Function"))
		all = append(all, start(t, process.Build(t, ".", "./functions/"+names[i]), stack.Environ(id)))
	}
	uploads, derive, passes, reads := all[0], all[1], all[2], all[3]
	const ok = `"statusCode":200`
	for _, batch := range largestBatches() {
		body := workload.Body(batch)
		invoke(uploads, request(http.MethodPost, wire.EventsPath, body), ok)
		for some := range slices.Chunk(batch, 10) {
			invoke(derive, wakeUps(some), `"batchItemFailures":[]`)
		}
		// Another spelling has to be compared as JSON values.
		respelled := bytes.ReplaceAll(body, []byte(`"n":1.0`), []byte(`"n":1e0`))
		invoke(uploads, request(http.MethodPost, wire.EventsPath, respelled), ok)
		invoke(passes, upkeep.Task{}, `"ok":true`)
		invoke(uploads, request(http.MethodPost, wire.EventsPath, respelled), ok)
		invoke(reads, request(http.MethodGet, "/v1/runs/"+batch[0].RunID+"/events", nil), ok)
	}
	peaks := make([]Peak, len(all))
	for i, in := range all {
		peaks[i] = Peak{names[i], in.PeakMB(t)}
	}
	return peaks
}

// largestBatches are full to the limit: of few large entries or many, in one
// run or each in its own, of text that does not compress or of tiny objects.
func largestBatches() (batches [][]wire.Event) {
	source, random := workload.NewSource(3), rand.NewChaCha8([32]byte{})
	noise := func(size int) string {
		raw := make([]byte, size*3/4-3)
		_, _ = random.Read(raw) // It never fails.
		return `"` + base64.StdEncoding.EncodeToString(raw) + `"`
	}
	objects := func(size int) string { return "[" + strings.Repeat(`{"a":{}},`, size/9-1) + "0]" }
	for _, shape := range [][2]int{{1, 16}, {16, 1}, {wire.MaxEntries, 1}} {
		for _, fill := range []func(int) string{noise, objects} {
			batch := source.Runs(shape[0], shape[1])
			for i := range batch {
				batch[i].Payload = fmt.Appendf(nil, `{"n":1.0,"fill":%s}`, fill(wire.MaxBodyBytes/len(batch)-200))
			}
			batches = append(batches, batch)
		}
	}
	return batches
}

func request(method, path string, body []byte) events.APIGatewayV2HTTPRequest {
	r := events.APIGatewayV2HTTPRequest{
		Version: "2.0", RawPath: path, Headers: map[string]string{"authorization": "Bearer " + device.Token},
		Body: base64.StdEncoding.EncodeToString(body), IsBase64Encoded: true,
	}
	r.RequestContext.HTTP.Method, r.RequestContext.HTTP.Path = method, path
	return r
}

func wakeUps(of []wire.Event) (batch events.SQSEvent) {
	for _, e := range of {
		batch.Records = append(batch.Records, events.SQSMessage{Body: fmt.Sprintf(`{"v":1,"account":%q,"runId":%q}`, device.Account, e.RunID)})
	}
	return batch
}
