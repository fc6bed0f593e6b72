package lambdas

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"
	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/service"
)

func (e Env) trust() (auth.Config, error) {
	trusted, err := auth.FromEnv(e.Getenv)
	if id := e.Getenv("COUNTERFOIL_SECRET_ID"); id != "" {
		trusted.FetchSecrets = func(ctx context.Context) ([]string, error) {
			return fetchSecrets(ctx, secretsmanager.NewFromConfig(e.AWS), id)
		}
	}
	return trusted, err
}

func (e Env) tokens(cfg *service.Config) error {
	trusted, err := e.trust()
	if err != nil {
		return err
	}
	cfg.Signer = trusted.Signer()
	cfg.Verifier, cfg.Renewer, err = auth.NewWithRenewer(trusted)
	return err
}

// FindProvider is openid.FromEnv. The query function passes it in, so that no other links it.
type FindProvider func(getenv func(string) string, trust auth.Config, clientSecret func(context.Context) (string, error)) (access.Provider, error)

func (e Env) provider(find FindProvider) func(*service.Config) error {
	return func(cfg *service.Config) error {
		trusted, err := e.trust()
		if err == nil {
			cfg.Provider, err = find(e.Getenv, trusted, e.consoleClientSecret)
		}
		return err
	}
}

func (e Env) consoleClientSecret(ctx context.Context) (string, error) {
	id := e.Getenv("COUNTERFOIL_CONSOLE_CLIENT_SECRET_ID")
	if id == "" {
		return "", nil
	}
	out, err := secretsmanager.NewFromConfig(e.AWS).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.SecretString), nil
}

// fetchSecrets reads the value from before the last rotation too, since devices still hold its tokens.
func fetchSecrets(ctx context.Context, client *secretsmanager.Client, id string) ([]string, error) {
	const current, previous = "AWSCURRENT", "AWSPREVIOUS"
	var secrets [2]string
	var both errgroup.Group
	for i, stage := range []string{current, previous} {
		both.Go(func() error {
			out, err := client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id, VersionStage: &stage})
			if _, absent := errors.AsType[*types.ResourceNotFoundException](err); absent && stage == previous {
				return nil
			} else if err != nil {
				return fmt.Errorf("read %s of the signing secret: %w", stage, err)
			}
			secrets[i] = aws.ToString(out.SecretString)
			return nil
		})
	}
	if err := both.Wait(); err != nil {
		return nil, err
	}
	// A current value that is too short stays, to be reported. Once that mistake
	// is mended it becomes the previous one, and must not go on failing requests.
	if len(secrets[1]) < auth.MinSecretBytes {
		return secrets[:1], nil
	}
	return secrets[:], nil
}
