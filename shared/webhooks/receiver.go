package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	// CallTimeout is how long the receiver has to answer one call. Standard Webhooks recommends 15 to 30 seconds.
	CallTimeout = 15 * time.Second
	// maxReplyBytes is how much of a reply is read, only so that its connection can be used again.
	maxReplyBytes = 4 << 10
)

// Receiver is the server that webhooks are sent to.
type Receiver struct {
	URL string
	// Signer is asked before each call, so that a secret can be fetched late and replaced.
	Signer func(context.Context) (*Signer, error)
	// Transport makes the calls. It is not an http.Client, so no redirect is followed.
	Transport http.RoundTripper
}

// NewReceiver returns a Receiver that is reached over the network.
func NewReceiver(address string, signer func(context.Context) (*Signer, error)) Receiver {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: CallTimeout}, // Finds a shared connection that has died.
		MaxIdleConnsPerHost: maxInFlight,
		IdleConnTimeout:     30 * time.Second,
	}
	return Receiver{URL: address, Signer: signer, Transport: transport}
}

// statusError is an answer other than 2xx. It keeps nothing of the reply's body,
// which may quote the webhook and would then outlive an erasure.
type statusError struct {
	status     int
	retryAfter time.Duration // Zero if the reply asked for no wait.
}

func (e statusError) Error() string {
	status := e.status
	text := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", status, http.StatusText(status)))
	if status >= 300 && status < 400 {
		text += ", and redirects are not followed"
	}
	return text
}

// post makes one call. It returns nil only if the receiver answered 2xx.
func (r Receiver) post(ctx context.Context, id string, body []byte, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	req, err := r.signedRequest(ctx, id, body, now)
	if err != nil {
		return err
	}
	reply, err := r.Transport.RoundTrip(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the receiver did not answer within %v", CallTimeout)
	}
	if err != nil {
		return fmt.Errorf("no answer from the receiver: %w", err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, maxReplyBytes) // The status has already decided.
	if reply.StatusCode < 200 || reply.StatusCode > 299 {
		return statusError{reply.StatusCode, retryAfter(reply.Header, now)}
	}
	return nil
}

// retryAfter reads seconds or a date. A date is by the receiver's clock, so it counts from the reply's Date.
func retryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second //nolint:gosec // It has at most 31 bits.
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent
	}
	return max(until.Sub(now), 0)
}

func (r Receiver) signedRequest(ctx context.Context, id string, body []byte, now time.Time) (*http.Request, error) {
	signer, err := r.Signer(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the webhook secret: %w", err)
	}
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, fmt.Errorf("sign the webhook: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, checkURL(r.URL) // The error itself would quote the address.
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "counterfoil")
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	setBasicAuth(req, req.URL.User)
	return req, nil
}

// setBasicAuth sends the user and password of the URL, if it has them, as http.Client would.
func setBasicAuth(req *http.Request, user *url.Userinfo) {
	if user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
}
