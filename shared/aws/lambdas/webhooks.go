package lambdas

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/counterfoil/counterfoil/shared/aws/fifo"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/webhooks"
	"github.com/counterfoil/counterfoil/shared/webhooks/notice"
)

const (
	noticeQueueVariable = "COUNTERFOIL_WEBHOOK_QUEUE_URL"
	// keepSignerFor is how soon a new webhook secret is in use.
	keepSignerFor = time.Minute
)

// Webhooks delivers notices. It ignores its messages, which only wake it.
func Webhooks(e Env) (lambda.Handler, error) {
	cfg, err := e.configure(e.storage)
	settings, errSettings := webhooks.FromEnv(e.Getenv)
	secretID, errSecret := e.require("COUNTERFOIL_WEBHOOK_SECRET_ID")
	if err := errors.Join(err, errSettings, errSecret); err != nil {
		return nil, err
	}
	cfg.Webhooks = settings
	secret := &webhookSecret{client: secretsmanager.NewFromConfig(e.AWS), id: secretID}
	sender := service.Sender(cfg, webhooks.NewReceiver(settings.URL, secret.signer))
	return lambda.NewHandler(func(ctx context.Context) {
		// A message that failed would keep every later one back until it was
		// visible again. The next wake-up, or the janitor's, tries again instead.
		if err := sender.Invoke(ctx); err != nil {
			cfg.Log.ErrorContext(ctx, "webhook sender failed", "error", err)
		}
	}), nil
}

// notices lets a function write notices, if the template has given it the
// sender's queue. It does not read the receiver's URL or secret, so a mistake
// in those never stops an upload.
func (e Env) notices(cfg *service.Config) (err error) {
	queue := e.Getenv(noticeQueueVariable)
	if queue == "" {
		return nil
	}
	cfg.NoticeWaker = fifo.NewNoticeWaker(sqs.NewFromConfig(e.AWS), queue, time.Now)
	if cfg.Webhooks.Types, err = notice.ParseTypes(e.Getenv(webhooks.TypesVariable)); err != nil {
		return fmt.Errorf("the WebhookTypes parameter: %w", err)
	}
	return nil
}

// webhookSecret reads the secret from Secrets Manager, and keeps it for a while.
type webhookSecret struct {
	client *secretsmanager.Client
	id     string

	mu     sync.Mutex
	kept   *webhooks.Signer
	readAt time.Time
}

func (s *webhookSecret) signer(ctx context.Context) (*webhooks.Signer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept != nil && time.Since(s.readAt) < keepSignerFor {
		return s.kept, nil
	}
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &s.id})
	if err != nil {
		return nil, err
	}
	s.kept, err = webhooks.NewSigner(aws.ToString(out.SecretString))
	s.readAt = time.Now()
	return s.kept, err
}
