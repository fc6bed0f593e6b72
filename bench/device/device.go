// Package device is the one account that every benchmark uploads as.
package device

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Account owns every run.
const Account = "account-0042"

var (
	// Secret is new in each process. Servers that a benchmark starts are given it.
	Secret = rand.Text() + rand.Text()
	// Token may upload and read.
	Token      = must(auth.Config{Secrets: []string{Secret}}.Sign(auth.Principal{Subject: "bench", Account: Account, Role: auth.Owner}, time.Now().Add(24*time.Hour)))
	adminToken = must(auth.Config{Secrets: []string{Secret}}.Sign(auth.Principal{Subject: "bench", Role: auth.Admin}, time.Now().Add(24*time.Hour)))
)

// Verifier trusts Token.
func Verifier() auth.Verifier { return must(auth.New(auth.Config{Secrets: []string{Secret}})) }

// Upload is a request that posts events to the service at base.
func Upload(ctx context.Context, base string, body io.Reader) *http.Request {
	return Request(ctx, http.MethodPost, base+wire.EventsPath, body)
}

// Deliver hands a body of events to a handler. Nil means that every one is stored.
func Deliver(ctx context.Context, uploads http.Handler, body []byte) error {
	return Call(uploads, Upload(ctx, "", bytes.NewReader(body)))
}

// Call hands a request to a handler, and returns an error unless it succeeds in full.
func Call(api http.Handler, request *http.Request) error {
	reply := httptest.NewRecorder()
	if api.ServeHTTP(reply, request); reply.Code >= http.StatusMultipleChoices {
		return fmt.Errorf("%s was answered with %d: %.500s", request.URL.Path, reply.Code, reply.Body)
	}
	return nil
}

// CountRows reads every page of takings, stock or a meter. target must have a query.
func CountRows(api http.Handler, target string) (rows int, err error) {
	for cursor := ""; ; {
		reply := httptest.NewRecorder()
		api.ServeHTTP(reply, Request(context.Background(), http.MethodGet, target+cursor, http.NoBody))
		var page struct {
			Days, Stock, Rows []json.RawMessage
			NextCursor        string
		}
		err := json.Unmarshal(reply.Body.Bytes(), &page)
		if rows += len(page.Days) + len(page.Stock) + len(page.Rows); err != nil || page.NextCursor == "" {
			return rows, err
		}
		cursor = "&cursor=" + page.NextCursor
	}
}

// Declare is an admin's request that puts a kind or a meter in the catalog of the service at base.
func Declare(ctx context.Context, base, path, body string) *http.Request {
	request := Request(ctx, http.MethodPut, base+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+adminToken)
	return request
}

// Request is any request with Token.
func Request(ctx context.Context, method, url string, body io.Reader) *http.Request {
	request := must(http.NewRequestWithContext(ctx, method, url, body))
	request.Header.Set("Authorization", "Bearer "+Token)
	return request
}

// must is for calls whose arguments the benchmark itself has fixed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
