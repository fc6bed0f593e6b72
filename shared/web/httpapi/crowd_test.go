package httpapi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/web/inflight"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// padded is an upload of one event, of exactly so many bytes.
func padded(size int) string {
	body := st.List("events", st.Event("a", 1, "Note", "{}"))
	return body + strings.Repeat(" ", size-len(body))
}

// hurried is an upload that is refused at once, where a patient one would wait for room.
func hurried(token, body string) *http.Request {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return st.Request(token, http.MethodPost, wire.EventsPath, body).WithContext(ctx)
}

func TestAnAccountOverItsShareIsToldToComeBackAndOthersAreServed(t *testing.T) {
	const share, upload = 1 << 20, "POST " + wire.EventsPath
	w := st.New(t)
	w.Bodies = inflight.NewBudget(2 * share)
	w.Expect(http.StatusOK, st.Device, upload, padded(share))

	tooMuch := hurried(st.Device, padded(share+1))
	reply := w.Serve(tooMuch)
	st.Same(w, "the status", reply.Code, http.StatusServiceUnavailable)
	st.Same(w, "Retry-After", reply.Header().Get("Retry-After"), "2")
	w.Has(reply.Body.String(), "too many uploads in progress")
	if n, _ := tooMuch.Body.Read(make([]byte, 1)); n > 0 {
		t.Error("the refused body was left unread, which breaks the connection under a client that is still sending")
	}

	flood := w.Bodies.Claim("acme")
	w.Must(flood.Grow(w.Context(), share))
	w.Has(w.Serve(hurried(st.Device, padded(200))).Body.String(), "too many uploads in progress")
	w.Expect(http.StatusOK, "device/other/", upload, padded(200))
	w.Get("/v1/usage")
	flood.Release()
	w.Expect(http.StatusOK, st.Device, upload, padded(share))
}

func TestABodyCountsAtItsFullSizeHoweverItIsSent(t *testing.T) {
	const share = 1 << 20
	w := st.New(t)
	w.Bodies = inflight.NewBudget(2 * share)
	// One request at a time may grow past its share. This is that one.
	other := w.Bodies.Claim("other")
	w.Must(errors.Join(other.Grow(w.Context(), 1), other.Grow(w.Context(), 4*share)))

	for size, refused := range map[int]bool{share / 2: false, share + 1: true} {
		var zipped bytes.Buffer
		zip := gzip.NewWriter(&zipped)
		_, err := zip.Write([]byte(padded(size)))
		w.Must(errors.Join(err, zip.Close()))
		chunked := hurried(st.Device, padded(size))
		chunked.ContentLength = -1
		for _, r := range []*http.Request{hurried(st.Device, zipped.String()), chunked} {
			st.Same(w, "refused as busy", w.Serve(r).Header().Get("Retry-After") != "", refused)
		}
	}
}
