package datadir

import (
	"os"
	"strings"
	"sync"
	"testing"
)

func TestServersThatStartTogetherShareOneSecret(t *testing.T) {
	dir := Dir(t.TempDir())
	var secrets [8]string
	var all sync.WaitGroup
	for i := range secrets {
		all.Go(func() { secrets[i], _ = dir.makeSecret() })
	}
	all.Wait()
	other, err := Dir(t.TempDir()).makeSecret()
	for _, secret := range secrets {
		if err != nil || secret != secrets[0] || secret == other || len(secret) < 32 {
			t.Fatalf("%q, and elsewhere %q, %v", secrets, other, err)
		}
	}
}

func TestRetentionAsPeopleSaveIt(t *testing.T) {
	dir := Dir(t.TempDir())
	read := func(text string) (Retention, error) {
		if err := os.WriteFile(dir.retentionPath(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return dir.Retention()
	}
	if got, err := read("\ufeff{\r\n\"version\":1,\"archiveDays\":7}\r\n"); err != nil || got != (Retention{30, true, 7}) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		`{"new":true,"version":2}`: "newer version of Counterfoil",
		`{"hot_days":1}`:           `unknown field "hot_days"`,
		`{"archiveDays":200000}`:   "200000 days",
		`{"hotDays":-1}`:           "-1 days",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "retention.json") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
