//go:build aws

package functions

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

func TestEverySampleEventWorks(t *testing.T) {
	w := onBinaries(t, nil)
	samples := []struct{ file, function, want string }{
		{"batch-append", localaws.BatchAppend, `"duplicates":[],"rejected":[],"retry":[],"gaps":[]`},
		{"batch-append-gzip", localaws.BatchAppend, `"duplicates":["0b0f6c1e-7f0a-4c57-9d0e-5a2f3c9b8e12"],"rejected":[]`},
		{"runs-check", localaws.BatchAppend, `{"gaps":[{"runId":"run-42","missing":[[5,6]]}],"mark":`},
		{"sales-push", localaws.BatchAppend, `"accepted":["R-0007-K3QF7ZP2M6XW4HTB"]`},
		{"derive", localaws.Derive, `{"batchItemFailures":[]}`},
		{"get-run", localaws.Query, `"workflowId":"restock","status":"succeeded","startedAt":"2026-03-01T02:30:00.250Z"`},
		{"janitor", localaws.Janitor, `"done":true`},
		{"janitor-check", localaws.Janitor, `"ok":true`},
	}
	for _, sample := range samples {
		event, err := os.ReadFile("../events/" + sample.file + ".json")
		w.must(err)
		reply := w.invoke(sample.function, strings.Replace(string(event), "TOKEN", w.token, 1))
		var response events.APIGatewayV2HTTPResponse
		w.must(json.Unmarshal([]byte(reply), &response))
		if response.StatusCode == http.StatusOK {
			reply = response.Body
		}
		w.contains(reply, sample.want)
	}
	if files, _ := filepath.Glob("../events/*.json"); len(files) != len(samples) {
		t.Errorf("%d samples are tested of %q", len(samples), files)
	}
}

func zipped(w *world, text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, err := z.Write([]byte(text))
	w.must(err)
	w.must(z.Close())
	return b.String()
}

func (w *world) reads() map[string]string {
	w.Helper()
	all := map[string]string{}
	for _, path := range []string{"runs", "runs/a", "runs/a/events", "runs/b/events", "usage", "usage?basis=received", "sales", "stock-movements", "review"} {
		all[path] = w.get("/v1/" + path)
	}
	return all
}

func (w *world) readsStay(want map[string]string, after string) {
	w.Helper()
	if got := w.reads(); !maps.Equal(got, want) {
		w.Fatalf("after %s the reads are\n%v\nwant\n%v", after, got, want)
	}
}

func (w *world) objects() []types.Object {
	list, err := s3.NewFromConfig(services.Moto()).ListObjectsV2(w.Context(), &s3.ListObjectsV2Input{Bucket: &w.stack.Bucket, Prefix: new("events/")})
	w.must(err)
	return list.Contents
}

func (w *world) archiveHolds(want int) {
	w.Helper()
	if got := len(w.objects()); got != want {
		w.Fatalf("the bucket holds %d objects, want %d", got, want)
	}
}

const sale = `{"local_id":"s1","occurred_at":"2026-03-01T09:30:00Z","total":12.50}`

func (w *world) useTills() {
	w.expect(http.StatusNoContent, http.MethodPut, "/v1/products", `{"products":[{"product_id":"85123A","name":"Lantern"}]}`)
	w.expect(http.StatusOK, http.MethodPost, wire.SalesPath, sale)
	w.expect(http.StatusOK, http.MethodPost, wire.MovementsPath,
		`{"movements":[{"local_id":"m1","occurred_at":"2026-03-01T09:30:00Z","product_id":"85123A","quantity":-6,"reason":"sale"}]}`)
	w.expect(http.StatusOK, http.MethodPost, "/v1/stock-movements:void", `{"local_id":"m1","note":"typo"}`)
}

func TestStoryFromUploadToErasure(t *testing.T) {
	w := onBinaries(t, map[string]string{"Archive": "enabled", "HotDays": "0"})

	// Out of order, in gzip, and again in the plain body that a gateway has inflated.
	w.upload(batch(3, 4, "a"), http.StatusOK, [3]int{2, 0, 0})
	w.drain()
	w.contains(w.get("/v1/runs/a"), `"missing":[[1,2]]`)
	w.upload(zipped(w, batch(1, 4, "a", "b")), http.StatusOK, [3]int{6, 2, 0}, "Content-Encoding", "gzip", "Content-Type", "application/octet-stream")
	w.upload(batch(1, 4, "a", "b"), http.StatusOK, [3]int{0, 8, 0}, "Content-Encoding", "gzip")
	w.drain() // Within five minutes of the first, but in a later window.
	w.usageIs(2, 8)

	w.useTills()
	w.contains(w.get("/v1/stock-movements"), `"voided":{"by":"tester"`)
	w.contains(w.get("/v1/sales"), `"total":12.50`)
	w.contains(w.expect(http.StatusMethodNotAllowed, http.MethodGet, wire.SalesPath, ""), `{"error":{"code"`)
	w.contains(w.expect(http.StatusNotFound, http.MethodGet, "/nowhere", ""), `{"error":{"code"`)
	w.expect(http.StatusUnauthorized, http.MethodPost, wire.EventsPath, batch(5, 5, "a"), "Authorization", "Bearer no")

	before := w.reads()
	w.contains(before["runs/a/events"], payload)
	w.janitor(`{}`)
	w.archiveHolds(2)
	w.readsStay(before, "archiving")
	w.upload(batch(1, 4, "a", "b"), http.StatusOK, [3]int{0, 8, 0})
	w.drain()
	w.janitor(`{"task":"rebuild"}`)
	w.janitor(`{"task":"check"}`)
	w.readsStay(before, "another upload and a rebuild")

	w.expect(http.StatusNoContent, http.MethodDelete, "/v1/runs/a", "")
	w.archiveHolds(1)
	w.expect(http.StatusAccepted, http.MethodDelete, "/v1/accounts/demo", "")
	w.janitor(`{}`)
	w.archiveHolds(0)
	w.contains(w.invoke(localaws.Janitor, `{"task":"repeat-erasures"}`), `"ok":true`, `"erasures":{"runs":1,"accounts":1,`)
	for path, reply := range w.reads() {
		if strings.Contains(reply, "12.50") {
			t.Errorf("%s still has erased text: %s", path, reply)
		}
	}
	w.usageIs(2, 8)

	log := w.log.String()
	w.contains(log, `"Namespace":"Counterfoil"`, `"Accepted":6`, `"Unauthorized":1`, `"DeriveLagSeconds":`, `"JanitorFinished":1`)
	if strings.Contains(log, w.token) || strings.Contains(log, "9007199254740995") {
		t.Error("a token or a payload was logged")
	}
}

// `counterfoil doctor` tells by this header that an upload went to the wrong function.
func TestOnlyQueryNamesItselfAndItGetsNoUpload(t *testing.T) {
	w, _ := withFaults(t)
	for path, want := range map[string]string{
		wire.EventsPath: "", wire.CheckPath: "", wire.SalesPath: "", wire.MovementsPath: "", "/v1/sales:void": "query",
	} {
		reply := w.request(t.Context(), http.MethodPost, path, "{")
		if got := reply.Header().Get("Counterfoil-Function"); got != want || reply.Code != http.StatusBadRequest {
			t.Errorf("%s: got %d from %q, want 400 from %q", path, reply.Code, got, want)
		}
	}
}

func TestConsoleSignsInAndShowsARun(t *testing.T) {
	w := onBinaries(t, nil)
	w.upload(batch(1, 2, "run-42"), http.StatusOK, [3]int{2, 0, 0})
	w.drain()
	signedIn := w.request(t.Context(), http.MethodPost, "/signin", "token="+w.token,
		"Content-Type", "application/x-www-form-urlencoded", "Origin", "http://example.com", "Authorization", "")
	session, err := http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatalf("signing in gave %d and no cookie: %s", signedIn.Code, signedIn.Body)
	}
	page := w.expect(http.StatusOK, http.MethodGet, "/", "", "Cookie", "other=1; "+session.Name+"="+session.Value, "Authorization", "")
	w.contains(page, "<html", "run-42")
}

func TestRotationKeepsThePreviousSecretAndNoEarlierOne(t *testing.T) {
	w := onBinaries(t, nil)
	tokens := []string{w.token}
	w.get("/v1/runs")
	for range 2 {
		w.stack.Secret = rand.Text() + rand.Text()
		_, err := secretsmanager.NewFromConfig(services.Moto()).PutSecretValue(t.Context(),
			&secretsmanager.PutSecretValueInput{SecretId: &w.stack.SecretID, SecretString: &w.stack.Secret})
		w.must(err)
		token, err := w.stack.Token(auth.Principal{Account: "demo", Role: auth.Owner})
		w.must(err)
		tokens = append(tokens, token)
	}
	for i, status := range []int{http.StatusOK, http.StatusOK, http.StatusUnauthorized} {
		w.token = tokens[2-i]
		w.expect(status, http.MethodGet, "/v1/runs", "")
	}
}

func TestNewStackAdoptsATableAndABucket(t *testing.T) {
	old := onBinaries(t, map[string]string{"Archive": "enabled", "HotDays": "0"})
	old.upload(batch(1, 4, "a", "b"), http.StatusOK, [3]int{8, 0, 0})
	old.drain()
	old.janitor(`{}`)
	old.archiveHolds(2)

	w := onBinaries(t, map[string]string{"ExistingTable": old.stack.Table, "ExistingBucket": old.stack.Bucket})
	w.readsStay(old.reads(), "adoption")
	w.upload(batch(4, 5, "a"), http.StatusOK, [3]int{1, 1, 0})
	w.drain()
	w.usageIs(2, 9)
}

func TestMistakeInReviewRulesIsNamedAndStopsNoUpload(t *testing.T) {
	w := onBinaries(t, map[string]string{"ReviewRules": "{not json"})
	w.upload(batch(1, 2, "a"), http.StatusOK, [3]int{2, 0, 0})
	if err := w.tryDrain(); err == nil {
		t.Error("derive ran with rules that it cannot read")
	}
	w.contains(w.log.String(), "the ReviewRules parameter")
}

func TestCallOutsideAFunctionsPolicyIsDenied(t *testing.T) {
	stack, err := services.Deploy(t.Context(), localaws.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer stack.Close()
	for _, c := range []struct {
		function, table string
		allowed         bool
	}{
		{localaws.Janitor, stack.Table, true},
		{localaws.Janitor, "another", false},
		{localaws.BatchAppend, stack.Table, false},
	} {
		_, err := dynamodb.NewFromConfig(stack.As(c.function)).Scan(t.Context(), &dynamodb.ScanInput{TableName: &c.table})
		denied := stack.Calls()[localaws.Call{Function: c.function, Action: "dynamodb:Scan", Denied: true}]
		if (err == nil) != c.allowed || (denied == 0) != c.allowed {
			t.Errorf("%+v: got %v, and %d denials", c, err, denied)
		}
	}
}

// sam local cannot ask CloudFormation for names, so env.json repeats those that `local-aws --sam` creates.
func TestEnvJSONNamesWhatTheTemplateCreates(t *testing.T) {
	variables := services.DeployFor(t, localaws.Options{Name: "counterfoil"}).Variables(localaws.BatchAppend)
	var file struct{ Parameters map[string]string }
	text, err := os.ReadFile("../env.json")
	if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil || len(file.Parameters) == 0 {
		t.Fatalf("env.json: %v", err)
	}
	for name, value := range file.Parameters {
		if made, declared := variables[name]; !declared || made != value && !strings.HasPrefix(name, "AWS_") {
			t.Errorf("env.json sets %s to %q; the template has %q (declared: %v)", name, value, made, declared)
		}
	}
}
