package outbox_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// Apps already have clients simpler than the outbox. The service must keep
// them safe too, while its store fails and replies are lost.
func TestSimpleClientsLoseNothing(t *testing.T) {
	type post func(path, body string) (status int, reply []byte)
	for name, flush := range map[string]func(post, []string) []string{
		"one receipt at a time, trusting the status": func(post post, queue []string) []string {
			return slices.DeleteFunc(queue, func(row string) bool {
				status, _ := post("/v1/sales:push", row)
				return status == http.StatusOK
			})
		},
		"batches, trusting received in a successful reply": func(post post, queue []string) []string {
			var ack struct{ Received []string }
			if status, reply := post("/v1/sales:push?partial=ok", `{"sales":[`+strings.Join(queue, ",")+`]}`); status == http.StatusOK {
				ok(json.Unmarshal(reply, &ack))
			}
			return slices.DeleteFunc(queue, func(row string) bool { return slices.Contains(ack.Received, strings.Split(row, `"`)[3]) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			table := newFlakyTable()
			service, token, random := newServiceOn(table, time.Now), tokenOf("acme", "north"), rand.New(rand.NewPCG(1, 2))
			post := func(path, body string) (int, []byte) {
				w, req := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
				req.Header.Set("Authorization", "Bearer "+token)
				if service.ServeHTTP(w, req); random.IntN(3) == 0 {
					return 0, nil
				}
				return w.Code, w.Body.Bytes()
			}
			post("/v1/sales:push", sale("taken"))
			unsendable := []string{invalidSale("bad"), strings.Replace(sale("taken"), "12.50", "99", 1)}
			queue := slices.Concat(sales(40), unsendable)
			table.flaky.Store(true)
			for range 30 {
				queue = flush(post, queue)
			}
			table.flaky.Store(false)
			if stored := len(held(service, token, "/v1/sales")); !slices.Equal(queue, unsendable) || stored != 41 {
				t.Errorf("the service holds %d, and the client %q", stored, queue)
			}
		})
	}
}
