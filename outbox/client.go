package outbox

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxReplyBytes is Lambda's own limit. A portal's endless page stops here.
const maxReplyBytes = 6 << 20

// ErrPlainHTTP refuses an http address on another host, unless AllowHTTP is set.
var ErrPlainHTTP = errors.New("plain HTTP would show the token to the network")

// TokenSource returns the bearer token to send. refused is empty, or a token
// that the service has answered with 401: return a fresh one if you can, and
// the same one if you cannot. You are then asked again every 30 seconds, while
// rows wait for it, until three new tokens in a row have been refused, and then
// at each probe. An error during an upload counts as one failed attempt.
type TokenSource func(ctx context.Context, refused string) (string, error)

// StaticToken is a source with one token.
func StaticToken(token string) TokenSource {
	return func(context.Context, string) (string, error) { return token, nil }
}

// client calls the service.
type client struct {
	base    string
	tokens  TokenSource
	http    *http.Client
	timeout time.Duration
	now     func() time.Time
}

func newClient(opts UploaderOptions, timeout time.Duration, now func() time.Time) (client, error) {
	if err := checkURL(opts.URL, opts.AllowHTTP); err != nil {
		return client{}, err
	}
	if opts.Token == nil {
		return client{}, errors.New("an uploader needs a token source")
	}
	return client{
		base: strings.TrimRight(opts.URL, "/"), tokens: opts.Token, timeout: timeout, now: now,
		http: &http.Client{
			Transport: opts.Transport,
			// A portal's redirect must not be handed the token.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// exchange is what came of one request.
type exchange struct {
	policy.Reply
	retryAfter time.Duration
	token      string
	took       time.Duration
	timedOut   bool
}

// failure says why a request that carried no rows did not get its answer.
func (ex exchange) failure() policy.Fate {
	return policy.Judge(policy.Request{IDs: []string{""}}, ex.Reply).Fates[0]
}

func checkURL(address string, allowHTTP bool) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || strings.ContainsAny(address, "?#") {
		return fmt.Errorf("service address %q is not of the form https://host[/path]", address)
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !allowHTTP && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return fmt.Errorf("service address %q: %w", address, ErrPlainHTTP)
	}
	return nil
}

func (c *client) token(ctx context.Context, refused string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	token, err := c.tokens(ctx, refused)
	return token, wrap(err, "get a token")
}

// post sends a body, and once more if a 401 brings a fresh token.
func (c *client) post(ctx context.Context, path, owner string, body []byte) exchange {
	return c.call(ctx, request{method: http.MethodPost, path: path, owner: owner, gzipped: compress(body)})
}

// request is what the client sends, but for the token.
type request struct {
	method, path, owner string
	gzipped, plain      []byte // The body is at most one of these.
}

func (c *client) call(ctx context.Context, r request) exchange {
	var last exchange
	for range 2 {
		token, err := c.token(ctx, last.token)
		if err != nil {
			return exchange{Reply: policy.Reply{Err: err}}
		}
		if last.Status != 0 && token == last.token {
			break
		}
		start := c.now()
		if last, err = c.callOnce(ctx, r, token); err != nil {
			netErr, ok := errors.AsType[net.Error](err)
			return exchange{Reply: policy.Reply{Err: c.explain(err)}, timedOut: ok && netErr.Timeout()}
		}
		last.took = c.now().Sub(start)
		if last.Status != http.StatusUnauthorized {
			break
		}
	}
	return last
}

func (c *client) callOnce(ctx context.Context, r request, token string) (exchange, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	content := r.gzipped
	if content == nil {
		content = r.plain
	}
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path, bytes.NewReader(content))
	if err != nil {
		return exchange{}, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+bareToken(token))
	}
	if r.gzipped != nil {
		req.Header.Set("Content-Encoding", "gzip")
		req.Header.Set("Content-Type", "application/octet-stream") // API Gateway passes this type on unharmed.
	}
	if r.owner != "" {
		req.Header.Set(wire.OwnerHeader, r.owner)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		// A pooled connection may be as dead as the one that just failed.
		c.http.CloseIdleConnections()
		return exchange{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	return exchange{
		Reply:      policy.Reply{Status: resp.StatusCode, Body: body, Owner: resp.Header.Get(wire.OwnerHeader)},
		retryAfter: retryAfter(resp.Header, c.now()),
		token:      token,
	}, err
}

// bareToken drops the spaces and the word "Bearer" that come with a token that
// was copied from a header.
func bareToken(token string) string {
	words := strings.Fields(token)
	if len(words) > 1 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// explain leaves out the method and URL, which say nothing to a person at a till.
func (c *client) explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("timed out after %v", c.timeout)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the connection was cut")
	}
	return err
}

// retryAfter measures a date against the sender's clock, since ours may be wrong.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if theirs, err := http.ParseTime(header.Get("Date")); err == nil {
		now = theirs
	}
	return until.Sub(now)
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(body []byte) []byte {
	var out bytes.Buffer
	zw, _ := compressors.Get().(*gzip.Writer)
	defer compressors.Put(zw)
	zw.Reset(&out)
	_, _ = zw.Write(body) // Writing to memory cannot fail.
	_ = zw.Close()
	return out.Bytes()
}
