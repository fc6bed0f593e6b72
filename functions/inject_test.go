//go:build aws

package functions

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/counterfoil/counterfoil/shared/access/openid"
	"github.com/counterfoil/counterfoil/shared/aws/lambdas"
	"github.com/counterfoil/counterfoil/tools/localaws"
)

// attempt is one try of an SDK call, just before it goes on the wire.
type attempt struct {
	ctx       context.Context
	operation string
	request   *smithyhttp.Request
	send      func() (*smithyhttp.Response, error)
}

// A fault decides an attempt's fate, below the SDK's retries and its reading of errors.
type fault func(attempt) (*smithyhttp.Response, error)

// inProcess holds the functions as their mains build them, with a fault that tests can change.
type inProcess struct {
	handlers map[string]lambda.Handler
	fault    atomic.Pointer[fault]
}

func (p *inProcess) Invoke(ctx context.Context, function string, event []byte) ([]byte, error) {
	reply, err := p.handlers[function].Invoke(ctx, event)
	return []byte(string(reply)), err // The handler reuses its buffer.
}

func (p *inProcess) inject(f fault) { p.fault.Store(&f) }

func (p *inProcess) heal() {
	p.inject(func(a attempt) (*smithyhttp.Response, error) { return a.send() })
}

func (p *inProcess) middleware(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("fault",
		func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (out middleware.DeserializeOutput, meta middleware.Metadata, err error) {
			request, _ := in.Request.(*smithyhttp.Request)
			out.RawResponse, err = (*p.fault.Load())(attempt{ctx, awsmiddleware.GetOperationName(ctx), request, func() (*smithyhttp.Response, error) {
				sent, _, err := next.HandleDeserialize(ctx, in)
				response, _ := sent.RawResponse.(*smithyhttp.Response)
				return response, err
			}})
			return out, meta, err
		}), middleware.After)
}

func withFaults(t *testing.T) (*world, *inProcess) {
	w := deploy(t, nil)
	p := &inProcess{handlers: map[string]lambda.Handler{}}
	p.heal()
	for function, build := range map[string]func(lambdas.Env) (lambda.Handler, error){
		localaws.BatchAppend: lambdas.BatchAppend,
		localaws.Derive:      lambdas.Derive,
		localaws.Janitor:     lambdas.Janitor,
		localaws.Query:       lambdas.Query(openid.FromEnv),
	} {
		cfg, variables := w.stack.As(function), w.stack.Variables(function)
		cfg.APIOptions = append(cfg.APIOptions, p.middleware)
		cfg.Retryer = func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) }
		var err error
		p.handlers[function], err = build(lambdas.Env{AWS: cfg, Getenv: func(name string) string { return variables[name] }, Output: w.log})
		w.must(err)
	}
	w.functions = p
	return w, p
}

const always = 1 << 30

// on applies f to the first n attempts of an operation, and fails the test if there were none.
func (w *world) on(operation string, n int64, f fault) fault {
	var seen atomic.Int64
	w.Cleanup(func() {
		if seen.Load() == 0 {
			w.Errorf("no %s met the fault", operation)
		}
	})
	return func(a attempt) (*smithyhttp.Response, error) {
		if a.operation == operation && seen.Add(1) <= n {
			return f(a)
		}
		return a.send()
	}
}

func answer(status int, body string) fault {
	return func(attempt) (*smithyhttp.Response, error) {
		return &smithyhttp.Response{Response: &http.Response{
			StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)),
		}}, nil
	}
}

var (
	throttle = answer(http.StatusBadRequest, `{"__type":"ThrottlingException","message":"slow down"}`)
	conflict = answer(http.StatusBadRequest, `{"__type":"TransactionCanceledException","CancellationReasons":[{"Code":"TransactionConflict"}]}`)
)

// loseReply lets the service do the work, and then times out.
func loseReply(a attempt) (*smithyhttp.Response, error) {
	response, err := a.send()
	if err == nil {
		response.Body.Close()
		err = &smithyhttp.RequestSendError{Err: context.DeadlineExceeded}
	}
	return response, err
}

// failFirstEntry passes on the rest of a SendMessageBatch, and reports that entry as failed under HTTP 200.
func failFirstEntry(a attempt) (*smithyhttp.Response, error) {
	var input struct {
		QueueURL string `json:"QueueUrl"`
		Entries  []map[string]string
	}
	if err := json.NewDecoder(a.request.GetStream()).Decode(&input); err != nil {
		return nil, err
	}
	failed := input.Entries[0]["Id"]
	input.Entries = input.Entries[1:]
	rest, _ := json.Marshal(input)
	shorter, err := a.request.SetStream(bytes.NewReader(rest))
	if err != nil {
		return nil, err
	}
	*a.request = *shorter
	a.request.ContentLength = int64(len(rest))
	if response, err := a.send(); err == nil {
		response.Body.Close()
	}
	return answer(http.StatusOK, `{"Failed":[{"Id":"`+failed+`","Code":"InternalError","SenderFault":false}]}`)(a)
}

// hang lets the service do the work, and answers nothing until the caller gives up.
func hang(a attempt) (*smithyhttp.Response, error) {
	response, _ := loseReply(a)
	<-a.ctx.Done()
	return response, &aws.RequestCanceledError{Err: a.ctx.Err()}
}
