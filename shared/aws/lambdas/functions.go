package lambdas

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/counterfoil/counterfoil/shared/aws/fifo"
	"github.com/counterfoil/counterfoil/shared/aws/lambdahttp"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/web/httpapi"
)

// BatchAppend serves the routes that devices post to. It reads neither rules
// nor retention, so a mistake in those never stops an upload.
func BatchAppend(e Env) (lambda.Handler, error) {
	cfg, err := e.configure(e.storage, e.tokens, e.readableOrigins)
	queue, errQueue := e.require("COUNTERFOIL_QUEUE_URL")
	if err := errors.Join(err, errQueue); err != nil {
		return nil, err
	}
	cfg.Waker = fifo.NewWaker(sqs.NewFromConfig(e.AWS), queue, time.Now)
	go learnMark(cfg.Table)
	return overHTTP(service.Uploads(cfg)), nil
}

// learnMark has the table look up its mark while the first request's token is
// checked. If that fails, the request asks again and reports the error.
func learnMark(table store.Table) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	_, _ = table.History(ctx, nil)
}

// Query returns the function that serves every other route, and the console. It also gets
// an upload whose route the gateway lacks, so it names itself in its replies, for `counterfoil doctor`.
func Query(find FindProvider) func(Env) (lambda.Handler, error) {
	return func(e Env) (lambda.Handler, error) { return query(e, find) }
}

func query(e Env, find FindProvider) (lambda.Handler, error) {
	cfg, err := e.configure(e.storage, e.tokens, e.provider(find), e.origins, e.rules)
	if err != nil {
		return nil, err
	}
	reads := service.Reads(cfg)
	return overHTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Counterfoil-Function", "query")
		reads.ServeHTTP(w, r)
	})), nil
}

// Derive consumes the queue.
func Derive(e Env) (lambda.Handler, error) {
	cfg, err := e.configure(e.storage, e.rules)
	if err != nil {
		return nil, err
	}
	return lambda.NewHandler(fifo.Consumer{Deriver: service.Deriver(cfg), Log: cfg.Log}.Handle), nil
}

// Janitor runs the scheduled passes, and the tasks of scripts/janitor-task.
func Janitor(e Env) (lambda.Handler, error) {
	cfg, err := e.configure(e.storage, e.rules, e.retention)
	if err != nil {
		return nil, err
	}
	return lambda.NewHandler(service.Janitor(cfg).Run), nil
}

func overHTTP(next http.Handler) lambda.Handler {
	return lambda.NewHandler(lambdahttp.Handler{Next: next, WithRequestID: httpapi.WithRequestID}.Handle)
}
