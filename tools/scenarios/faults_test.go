package scenarios

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// lies are networks over which no row can be confirmed.
var lies = map[string]network{
	"a login page":               loginPage,
	"JSON from a portal":         answers(http.StatusOK, `{"ok":true,"received":["sale-1"]}`),
	"someone else's reply":       answers(http.StatusOK, `{"received":["x"],"accepted":["x"],"duplicates":[],"rejected":[],"retry":[],"gaps":[]}`),
	"a gateway's error":          answers(http.StatusForbidden, `{"message":"Forbidden"}`),
	"a redirect":                 redirect,
	"a lost request":             loseRequest,
	"a lost reply":               loseReply,
	"a reply that is cut off":    cutReply,
	"a stall with no reply ever": stall,
}

func answers(status int, body string) network {
	return func(e *exchange) { e.answer(status, body) }
}

func loginPage(e *exchange) {
	e.answer(http.StatusOK, "<html><body>Please sign in to continue</body></html>")
}

// redirect leads to the service, so a client that follows it is caught with rows sent.
func redirect(e *exchange) {
	if e.request.URL.RawQuery == "redirected" {
		honest(e)
		return
	}
	http.Redirect(e, e.request, e.request.URL.Path+"?redirected", http.StatusTemporaryRedirect)
}

// loseRequest closes the connection with no reply.
func loseRequest(*exchange) { panic(http.ErrAbortHandler) }

// loseReply closes the connection after the service has stored the rows.
func loseReply(e *exchange) {
	e.askService()
	loseRequest(e)
}

// cutReply sends the first half of the service's reply.
func cutReply(e *exchange) {
	reply := e.askService().Body.String()
	e.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	e.answer(http.StatusOK, reply[:len(reply)/2])
	_ = http.NewResponseController(e.ResponseWriter).Flush() // The client may have been killed.
	loseRequest(e)
}

// stall holds the request and then drops it. It is far shorter than a client's
// timeout, which each client tests by itself.
func stall(e *exchange) {
	select {
	case <-time.After(300 * time.Millisecond):
	case <-e.request.Context().Done():
	}
	loseRequest(e)
}

// refuses answers in the service's place when a request's text matches.
func refuses(status int, matches func(text []byte) bool) network {
	return func(e *exchange) {
		if matches(e.text()) {
			e.answer(status, "<html>"+http.StatusText(status)+"</html>")
		} else {
			honest(e)
		}
	}
}

// firewall blocks every request that holds a word.
func firewall(word string) network {
	return refuses(http.StatusForbidden, func(text []byte) bool { return bytes.Contains(text, []byte(word)) })
}

// sizeLimit answers 413 to a request of more than so many bytes, before gzip.
func sizeLimit(most int) network {
	return refuses(http.StatusRequestEntityTooLarge, func(text []byte) bool { return len(text) > most })
}

// dice is a seeded source of choices that handlers may share.
type dice struct {
	mu     sync.Mutex
	source *rand.Rand
}

func newDice() *dice { return &dice{source: rand.New(rand.NewPCG(*seed, 0))} }

// roll returns a number from 0 to sides-1.
func (d *dice) roll(sides int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.source.IntN(sides)
}

// oneOf gives each request to one of the networks, at random.
func (d *dice) oneOf(networks ...network) network {
	return func(e *exchange) { networks[d.roll(len(networks))](e) }
}
