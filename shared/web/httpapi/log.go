package httpapi

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// trace is what a request's log line says of it. It never holds a token, a
// payload or a query string.
type trace struct {
	id, account string
	route       string // Its pattern in the routes table, or "console". It is empty if there is no such route.
	// code names why the request, or some of its entries, were refused. reason says why a token was.
	code, reason string
	// holder is logged with a code, to tell which device needs help, and for all that staff do.
	holder auth.Principal
}

type traceKey struct{}

// WithRequestID gives a request the platform's id, in place of a random one.
func WithRequestID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, traceKey{}, &trace{id: id})
}

func traceOf(ctx context.Context) *trace {
	if t, ok := ctx.Value(traceKey{}).(*trace); ok {
		return t
	}
	return &trace{}
}

// WithRequestIDs makes every line that is logged during a request carry its id.
func WithRequestIDs(log *slog.Logger) *slog.Logger { return slog.New(idHandler{log.Handler()}) }

type idHandler struct{ slog.Handler }

func (h idHandler) Handle(ctx context.Context, record slog.Record) error {
	if id := traceOf(ctx).id; id != "" {
		record.AddAttrs(slog.String("requestId", id))
	}
	return h.Handler.Handle(ctx, record)
}

// observe logs one line for each request.
func (a API) observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if traceOf(r.Context()).id == "" {
			r = r.WithContext(WithRequestID(r.Context(), uuid.NewString()))
		}
		began, t := time.Now(), traceOf(r.Context())
		w.Header().Set("X-Request-Id", t.id)
		recorder := &statusRecorder{w, http.StatusOK}
		next.ServeHTTP(recorder, r)
		a.Metrics.Request(t.route, recorder.status, time.Since(began))

		attrs := []slog.Attr{
			slog.String("method", r.Method), slog.String("path", r.URL.Path),
			slog.Int("status", recorder.status), slog.Int64("ms", time.Since(began).Milliseconds()),
		}
		optional := []slog.Attr{slog.String("account", t.account), slog.String("code", t.code), slog.String("reason", t.reason)}
		if t.code != "" || t.holder.SeesAll() {
			optional = append(optional, slog.String("sub", access.Subject(t.holder.Subject)), slog.String("branch", t.holder.Branch))
		}
		if t.holder.SeesAll() {
			optional = append(optional, slog.String("role", string(t.holder.Role)))
		}
		for _, attr := range optional {
			if attr.Value.String() != "" {
				attrs = append(attrs, attr)
			}
		}
		a.Log.LogAttrs(r.Context(), slog.LevelInfo, "request", attrs...)
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController reach the connection.
func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
