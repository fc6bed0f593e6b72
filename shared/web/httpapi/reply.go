package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// reply is a status and, unless that says it all, a value to send as JSON.
type reply struct {
	status int
	value  any
}

func ok[T any](value T) reply { return reply{http.StatusOK, value} }

// okIf answers with the result of a read.
func okIf[T any](value T, err error) (reply, error) { return ok(value), err }

func (a API) send(w http.ResponseWriter, r *http.Request, answer reply) {
	var body bytes.Buffer
	header := w.Header()
	if answer.value != nil {
		enc := json.NewEncoder(&body)
		enc.SetEscapeHTML(false) // Payloads come back as they were spelled.
		if err := enc.Encode(answer.value); err != nil {
			a.fail(w, r, err)
			return
		}
		header.Set("Content-Type", "application/json")
		header.Set("Content-Length", strconv.Itoa(body.Len()))
	}
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(answer.status)
	_, _ = body.WriteTo(w) // A client that has gone will ask again.
}

func (a API) fail(w http.ResponseWriter, r *http.Request, err error) {
	if _, refused := errors.AsType[*apierr.Error](err); !refused {
		a.Log.ErrorContext(r.Context(), "request failed", "error", err)
	}
	refusal := apierr.From(err)
	traceOf(r.Context()).code = refusal.Code
	switch refusal.Status {
	case http.StatusUnauthorized:
		a.Metrics.Emit(metrics.Count(metrics.Unauthorized, 1))
	case http.StatusServiceUnavailable:
		a.Metrics.Emit(metrics.Count(metrics.Unavailable, 1))
	}
	a.send(w, r, reply{refusal.Status, wire.ErrorReply{Error: wire.Problem{Code: refusal.Code, Message: refusal.Message}}})
}

// withRoom lets answer reply to a read only if there is memory for that.
func (a API) withRoom(w http.ResponseWriter, r *http.Request, account string, answer func(http.ResponseWriter)) {
	a.Replies.Serve(w, r, account, answer, func() {
		w.Header().Set("Retry-After", busyRetryAfter)
		a.fail(w, r, apierr.New(http.StatusServiceUnavailable, wire.CodeUnavailable,
			"the service has too many replies in progress; try again in %s seconds, or ask for a smaller page", busyRetryAfter))
	})
}

// health answers without reading storage.
func (a API) health(w http.ResponseWriter, r *http.Request) {
	if a.CanStore != nil && !a.CanStore() {
		a.fail(w, r, apierr.New(http.StatusServiceUnavailable, wire.CodeUnavailable, "the disk is full or failing, so uploads cannot be stored; reads are still served"))
		return
	}
	a.send(w, r, ok(struct {
		Status string `json:"status"`
	}{"ok"}))
}
