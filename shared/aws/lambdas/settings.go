package lambdas

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/aws/bucket"
	"github.com/counterfoil/counterfoil/shared/aws/dynamo"
	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/janitor"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/metrics"
)

// configure fills in the parts that one function needs, and reports every mistake at once.
func (e Env) configure(parts ...func(*service.Config) error) (service.Config, error) {
	cfg := service.Config{
		Log:     e.logger(),
		Metrics: metrics.New(e.Output, e.Getenv("COUNTERFOIL_STACK")),
		Lag:     janitor.CloudLag,

		CatalogLife: catalog.CloudLife,
		BlocksLife:  access.CloudLife,
	}
	err := e.notices(&cfg) // Every function writes notices or wakes their sender.
	for _, part := range parts {
		err = errors.Join(err, part(&cfg))
	}
	return cfg, err
}

func (e Env) require(name string) (string, error) {
	value := e.Getenv(name)
	if value == "" {
		return "", fmt.Errorf("%s is not set", name)
	}
	return value, nil
}

func (e Env) storage(cfg *service.Config) error {
	tableName, errTable := e.require("COUNTERFOIL_TABLE")
	bucketName, errBucket := e.require("COUNTERFOIL_BUCKET")
	cfg.Table = dynamo.New(dynamodb.NewFromConfig(e.AWS, func(o *dynamodb.Options) {
		o.BaseEndpoint = cmp.Or(endpoint(e.Getenv("AWS_ENDPOINT_URL_DYNAMODB")), o.BaseEndpoint)
	}), tableName)
	cfg.Archive = bucket.New(sync.OnceValue(func() *s3.Client {
		// A local stand-in has no host name for each bucket.
		return s3.NewFromConfig(e.AWS, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil })
	}), bucketName)
	return errors.Join(errTable, errBucket)
}

func (e Env) rules(cfg *service.Config) (err error) {
	if cfg.Rules, err = summary.ParseRules([]byte(cmp.Or(strings.TrimSpace(e.Getenv("COUNTERFOIL_REVIEW_RULES")), "{}"))); err != nil {
		return fmt.Errorf("the ReviewRules parameter: %w", err)
	}
	return nil
}

func (e Env) retention(cfg *service.Config) error {
	hot, errHot := e.days("COUNTERFOIL_HOT_DAYS")
	keep, errKeep := e.days("COUNTERFOIL_ARCHIVE_DAYS")
	archive := e.Getenv("COUNTERFOIL_ARCHIVE")
	cfg.Retention = retention.Periods{Hot: hot, Keep: keep, NoArchive: archive == "disabled", OnlyIfCheaper: archive == "auto"}
	return cmp.Or(errHot, errKeep)
}

// days has no default: a period that is guessed could erase payloads too soon.
func (e Env) days(name string) (time.Duration, error) {
	const most = 99_999 // Not far above this, a Duration overflows.
	n, err := strconv.Atoi(e.Getenv(name))
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%s is %q, and must be a whole number of days from 0 to %d", name, e.Getenv(name), most)
	}
	return time.Duration(n) * 24 * time.Hour, nil
}
