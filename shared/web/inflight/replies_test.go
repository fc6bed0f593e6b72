package inflight

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
)

// slowReader takes nothing until it is told to.
type slowReader struct {
	*httptest.ResponseRecorder
	read <-chan struct{}
}

func (s slowReader) Write(p []byte) (int, error) {
	<-s.read
	return len(p), nil
}

func TestSlowReadersHoldBoundedMemoryAndStopNoOtherRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replies, page := NewReplies(16<<20), make([]byte, 2<<20)
		get := func(w http.ResponseWriter, account string, body []byte) (sent bool) {
			sent = true
			replies.Serve(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), account,
				func(w http.ResponseWriter) { _, _ = w.Write(body) }, func() { sent = false })
			return sent
		}
		read := make(chan struct{})
		var slow sync.WaitGroup
		for range 4 {
			slow.Go(func() { get(slowReader{httptest.NewRecorder(), read}, "acme", page) })
			synctest.Wait()
		}
		refused := httptest.NewRecorder()
		if get(refused, "acme", page) || refused.Body.Len() > 0 {
			t.Error("a fifth page was sent")
		}
		if !get(httptest.NewRecorder(), "acme", []byte("small")) || !get(httptest.NewRecorder(), "other", page) {
			t.Error("a small reply, or another account's page, was refused")
		}
		close(read)
		slow.Wait()
		if !get(httptest.NewRecorder(), "acme", page) {
			t.Error("the room was not given back")
		}
	})
}
