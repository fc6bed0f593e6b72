// Package client makes a device's HTTP requests to the service.
package client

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

// ErrPlainHTTP refuses an http address on another host.
var ErrPlainHTTP = errors.New("plain HTTP would show the token to the network")

// Client calls the service.
type Client struct {
	Base    string // The service's address, with no slash at its end.
	tokens  func(ctx context.Context, refused string) (string, error)
	http    *http.Client
	timeout time.Duration
	now     func() time.Time
}

// New checks the address, and returns a client whose every request has the timeout.
func New(address string, allowHTTP bool, transport http.RoundTripper, tokens func(context.Context, string) (string, error),
	timeout time.Duration, now func() time.Time,
) (*Client, error) {
	if err := checkURL(address, allowHTTP); err != nil {
		return nil, err
	}
	if tokens == nil {
		return nil, errors.New("an uploader needs a token source")
	}
	return &Client{
		Base: strings.TrimRight(address, "/"), tokens: tokens, timeout: timeout, now: now,
		http: &http.Client{
			Transport: transport,
			// A portal's redirect must not be handed the token.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Exchange is what came of one request.
type Exchange struct {
	policy.Reply
	RetryAfter time.Duration
	Token      string
	Took       time.Duration
	TimedOut   bool
}

// Failure says why a request that carried no rows did not get its answer.
func (ex Exchange) Failure() policy.Fate {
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

// Token asks the source for a token. refused is empty, or one that got a 401.
func (c *Client) Token(ctx context.Context, refused string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	token, err := c.tokens(ctx, refused)
	if err != nil {
		return token, fmt.Errorf("get a token: %w", err)
	}
	return token, nil
}

// Post sends a body, gzipped.
func (c *Client) Post(ctx context.Context, path, owner string, body []byte) Exchange {
	return c.Call(ctx, Request{Method: http.MethodPost, Path: path, owner: owner, gzipped: compress(body)})
}

// Request is what the client sends, but for the token.
type Request struct {
	Method, Path, owner string
	Plain, gzipped      []byte // The body is at most one of these.
}

// Call sends a request, and once more if a 401 brings a fresh token.
func (c *Client) Call(ctx context.Context, r Request) Exchange {
	var last Exchange
	for range 2 {
		token, err := c.Token(ctx, last.Token)
		if err != nil {
			return Exchange{Reply: policy.Reply{Err: err}}
		}
		if last.Status != 0 && token == last.Token {
			break
		}
		start := c.now()
		if last, err = c.callOnce(ctx, r, token); err != nil {
			netErr, ok := errors.AsType[net.Error](err)
			return Exchange{Reply: policy.Reply{Err: c.explain(err)}, TimedOut: ok && netErr.Timeout()}
		}
		last.Took = c.now().Sub(start)
		if last.Status != http.StatusUnauthorized {
			break
		}
	}
	return last
}

func (c *Client) callOnce(ctx context.Context, r Request, token string) (Exchange, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	content := r.gzipped
	if content == nil {
		content = r.Plain
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, c.Base+r.Path, bytes.NewReader(content))
	if err != nil {
		return Exchange{}, err
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+BareToken(token))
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
		return Exchange{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	return Exchange{
		Reply:      policy.Reply{Status: resp.StatusCode, Body: body, Owner: resp.Header.Get(wire.OwnerHeader)},
		RetryAfter: retryAfter(resp.Header, c.now()),
		Token:      token,
	}, err
}

// BareToken drops the spaces and the word "Bearer" that come with a token that
// was copied from a header.
func BareToken(token string) string {
	words := strings.Fields(token)
	if len(words) > 1 && strings.EqualFold(words[0], "Bearer") {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// explain leaves out the method and URL, which say nothing to a person at a till.
func (c *Client) explain(err error) error {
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
