package outbox_test

import (
	"net/http/httptest"
	"path/filepath"
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

// BenchmarkSeqOrder queues one long run and uploads it to the real service. In
// descending order every acknowledgment names a gap that spans the rest of the
// run, and looking for rows to repair must not walk through it.
func BenchmarkSeqOrder(b *testing.B) {
	const events = 100_000
	ascending := make([]string, events)
	for i := range ascending {
		ascending[i] = event("r", i+1, "{}")
	}
	descending := slices.Clone(ascending)
	slices.Reverse(descending)
	for name, rows := range map[string][]string{"ascending": ascending, "descending": descending} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				server := httptest.NewServer(newService())
				box := must(outbox.Open(filepath.Join(b.TempDir(), "outbox.db"), ofAcme))
				uploader := must(outbox.NewUploader(box, outbox.UploaderOptions{URL: server.URL, Token: outbox.StaticToken(tokenOf("acme", "north"))}))
				must(addAll(b.Context(), box, outbox.Event, rows))
				if report := must(uploader.Sync(b.Context())); report.Sent != events {
					b.Fatalf("report = %+v", report)
				}
				ok(box.Close())
				server.Close()
			}
		})
	}
}
