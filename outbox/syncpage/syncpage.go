// Package syncpage is a web page on which a person sees what an outbox has not
// sent, learns why, and decides what becomes of it.
//
// The page has no sign-in. It keeps other web sites out, but any program that
// can connect may use it: serve it on loopback, or behind the app's own sign-in.
package syncpage

import (
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/counterfoil/counterfoil/outbox"
)

//go:embed assets
var assets embed.FS

// Options adjust the page. The zero value is ready for use.
type Options struct {
	// Hosts are the names, without a port, under which the page may be opened
	// besides localhost and IP addresses. Any other name is refused, because
	// another site could point its own name at this device (DNS rebinding).
	Hosts []string
	// Wake, if set, adds a "Sync now" button. Pass [outbox.Uploader.Wake].
	Wake func()
	// OnSalvage is called when a person has salvaged a damaged file. Call
	// [outbox.Uploader.Run] again then, since it returns when it meets damage.
	// Without it, the page asks the person to restart the app.
	OnSalvage func()
	// TokenAdvice tells the person what to do when the service refuses the
	// token. The default is "Sign in to the app again."
	TokenAdvice string
}

// New returns the page of box. Mount it under any prefix that ends in a slash,
// with or without [http.StripPrefix]. It uploads nothing itself: run an
// [outbox.Uploader] beside it.
func New(box *outbox.Outbox, opts Options) http.Handler {
	p := page{box, opts}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, assets, "assets/page.html")
	})
	mux.HandleFunc("GET /{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("file"))
	})
	mux.Handle("GET /status.json", answer(p.status))
	mux.Handle("GET /rows.json", answer(p.rows))
	mux.Handle("GET /decided.json", answer(p.decided))
	mux.Handle("GET /search.json", answer(p.search))
	mux.Handle("GET /row.json", answer(p.row))
	mux.Handle("GET /runs.json", answer(p.runs))
	mux.Handle("GET /run.json", answer(p.run))
	mux.Handle("GET /trace.json", answer(p.trace))
	mux.Handle("POST /act.json", answer(p.act))
	return guard(opts.Hosts, anyPrefix(mux))
}

type page struct {
	box *outbox.Outbox
	Options
}

// anyPrefix routes by the last segment of the path. All the page's links are
// relative and in one folder, so it never needs to know its prefix.
func anyPrefix(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _, _ := strings.Cut(r.RequestURI, "?")
		if r.URL.Path == "" && asked != "" && !strings.HasSuffix(asked, "/") {
			// At /sync, and not /sync/, relative links would leave the prefix.
			w.Header().Set("Location", "./"+lastSegment(asked)+"/")
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+lastSegment(r.URL.Path), ""
		next.ServeHTTP(w, r)
	})
}

func lastSegment(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

var errBadRequest = errors.New("bad request")

// answer sends a result as JSON, and an error as text for the page to show. An
// error about one field of a form is JSON too, with the status 422.
func answer[T any](work func(*http.Request) (T, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := work(r)
		if mistake, ok := errors.AsType[*fieldError](err); ok {
			sendJSON(w, http.StatusUnprocessableEntity, mistake)
		} else if err != nil {
			http.Error(w, err.Error(), statusOf(err))
		} else {
			sendJSON(w, http.StatusOK, result)
		}
	}), maxRequestBytes)
}

func sendJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The browser has gone.
}

func statusOf(err error) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errBadRequest), errors.Is(err, outbox.ErrUnreadable):
		return http.StatusBadRequest
	case errors.Is(err, outbox.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, outbox.ErrNotAllowed), errors.Is(err, outbox.ErrConflict), errors.Is(err, outbox.ErrInUse):
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}
