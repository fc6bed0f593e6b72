//go:build aws

package functions

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

// sync sends an outbox's rows to the stack.
func (w *world) sync(box *outbox.Outbox) {
	w.Helper()
	gateway := httptest.NewServer(w.stack.Gateway(w.functions))
	defer gateway.Close()
	uploader, err := outbox.NewUploader(box, outbox.UploaderOptions{URL: gateway.URL, Token: outbox.StaticToken(w.token)})
	w.must(err)
	_, err = uploader.Sync(w.Context())
	w.must(err)
}

func TestADeviceRefillsATableThatWasRestored(t *testing.T) {
	old := onBinaries(t, nil)
	box, err := outbox.Open(filepath.Join(t.TempDir(), "till.db"), outbox.Options{Owner: outbox.Owner("demo", "north")})
	old.must(err)
	defer box.Close()
	sell := func(w *world, id string, total int) {
		w.must(box.Add(t.Context(), outbox.Sale, fmt.Appendf(nil, `{"local_id":%q,"occurred_at":"2026-03-01T09:30:00Z","total":%d}`, id, total)))
		w.sync(box)
	}
	sell(old, "before", 1)
	backup := old.stored()
	sell(old, "lost", 20)
	sell(old, "voided", 300)
	old.expect(http.StatusOK, http.MethodPost, "/v1/sales:void", `{"local_id":"voided"}`)

	restored := onBinaries(t, map[string]string{"ExistingBucket": old.stack.Bucket})
	restored.restore(backup)
	restored.janitor(`{"task":"repeat-erasures"}`)
	restored.contains(restored.get("/v1/takings"), `"receipts":1,"total":"1.00"`)
	sell(restored, "after", 4000)
	restored.contains(restored.get("/v1/takings"), `"receipts":3,"total":"4021.00"`)
	restored.contains(restored.get("/v1/sales"), `"local_id":"voided"`)
}
