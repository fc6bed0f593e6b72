package lambdas

import (
	"io"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/counterfoil/counterfoil/shared/access/openid"
	"github.com/counterfoil/counterfoil/shared/runs/retention"
)

func envWith(changes map[string]string) Env {
	variables := map[string]string{
		"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_SESSION_TOKEN": "session",
		"COUNTERFOIL_TABLE": "table", "COUNTERFOIL_BUCKET": "bucket", "COUNTERFOIL_QUEUE_URL": "queue", "COUNTERFOIL_SECRET_ID": "secret",
		"COUNTERFOIL_HOT_DAYS": "30", "COUNTERFOIL_ARCHIVE_DAYS": "0", "COUNTERFOIL_ARCHIVE": "enabled",
	}
	maps.Copy(variables, changes)
	getenv := func(name string) string { return variables[name] }
	return Env{AWS: sdkConfig(getenv), Getenv: getenv, Output: io.Discard}
}

func TestClientsSignWithTheRolesKeysAndUseAWSByDefault(t *testing.T) {
	cfg := envWith(nil).AWS
	keys, err := cfg.Credentials.Retrieve(t.Context())
	if err != nil || keys.AccessKeyID != "id" || keys.SecretAccessKey != "key" || keys.SessionToken != "session" {
		t.Errorf("got %+v, %v", keys, err)
	}
	if cfg.Region != "eu-west-1" || cfg.BaseEndpoint != nil {
		t.Errorf("got region %q and endpoint %v", cfg.Region, cfg.BaseEndpoint)
	}
}

func TestRetentionIsReadInDays(t *testing.T) {
	const day = 24 * time.Hour
	e := envWith(map[string]string{"COUNTERFOIL_HOT_DAYS": "7", "COUNTERFOIL_ARCHIVE_DAYS": "99999", "COUNTERFOIL_ARCHIVE": "disabled"})
	cfg, err := e.configure(e.retention)
	if want := (retention.Periods{Hot: 7 * day, Keep: 99999 * day, NoArchive: true}); err != nil || cfg.Retention != want {
		t.Errorf("got %+v, %v; want %+v", cfg.Retention, err, want)
	}
}

func TestBadSettingIsNamedAtStart(t *testing.T) {
	for _, c := range []struct {
		build             func(Env) (lambda.Handler, error)
		name, value, want string
	}{
		{BatchAppend, "COUNTERFOIL_QUEUE_URL", "", "COUNTERFOIL_QUEUE_URL is not set"},
		{BatchAppend, "COUNTERFOIL_SECRET_ID", "", "no token can be verified"},
		{Query(openid.FromEnv), "COUNTERFOIL_ROLE_MAP", "staff", "COUNTERFOIL_ROLE_MAP"},
		{Derive, "COUNTERFOIL_TABLE", "", "COUNTERFOIL_TABLE is not set"},
		{Derive, "COUNTERFOIL_REVIEW_RULES", `{"maxStep":1}`, "ReviewRules"},
		{Janitor, "COUNTERFOIL_HOT_DAYS", "", `COUNTERFOIL_HOT_DAYS is ""`},
		{Janitor, "COUNTERFOIL_ARCHIVE_DAYS", "-1", `COUNTERFOIL_ARCHIVE_DAYS is "-1"`},
		{Janitor, "COUNTERFOIL_ARCHIVE_DAYS", "100000", "from 0 to 99999"},
	} {
		if _, err := c.build(envWith(map[string]string{c.name: c.value})); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%q: got %v, want %s", c.name, c.value, err, c.want)
		}
	}
}
