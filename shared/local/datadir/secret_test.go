package datadir

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	secretA = strings.Repeat("a", 32)
	secretB = strings.Repeat("b", 32)
	secretC = strings.Repeat("c", 32)
)

// server is a folder's server, as far as secrets go.
type server struct {
	*testing.T
	dir  Dir
	list func() ([]string, error)
}

func newServer(t *testing.T) *server { return &server{T: t, dir: Dir(t.TempDir())} }

func (s *server) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *server) start(current, previous string) *server {
	s.Helper()
	var err error
	s.list, err = s.dir.AdoptSecrets(GivenSecrets{current, previous})
	s.must(err)
	return s
}

func (s *server) refuses(current, previous, advice string) {
	s.Helper()
	if _, err := s.dir.AdoptSecrets(GivenSecrets{current, previous}); err == nil || !strings.Contains(err.Error(), advice) {
		s.Errorf("the start gave %v, want %q", err, advice)
	}
}

func (s *server) own() string {
	s.Helper()
	secret, err := s.dir.Secret()
	s.must(err)
	return secret
}

func (s *server) trusts(want ...string) {
	s.Helper()
	if got, err := s.list(); err != nil || !slices.Equal(got, want) {
		s.Errorf("it trusts %q, %v; want %q", got, err, want)
	}
}

func (s *server) rotate(withdraw bool) string {
	s.Helper()
	_, err := s.dir.RotateSecret(withdraw)
	s.must(err)
	return s.own()
}

func (s *server) backUp() *server {
	copied := newServer(s.T)
	s.must(os.CopyFS(string(copied.dir), os.DirFS(string(s.dir))))
	return copied
}

func TestARunningServerFollowsARotationAndAWithdrawal(t *testing.T) {
	s := newServer(t).start("", "")
	first := s.own()
	second := s.rotate(false)
	s.trusts(second, first)
	s.start("", "").trusts(second, first)
	_, err := s.dir.WithdrawSecrets()
	s.must(err)
	s.trusts(second)
	s.trusts(s.rotate(true))

	s.refuses(first, "", "withdrawn")
	s.refuses("", second, "unset it")
	s.must(os.WriteFile(s.dir.secretPath(), []byte(first), 0o600))
	s.refuses("", "", "secret rotate")
	if text, err := os.ReadFile(s.dir.historyPath()); err != nil || strings.Contains(string(text), second) {
		t.Errorf("a withdrawn secret is kept in %s, %v", text, err)
	}
}

func TestChangesMadeAtOnceAreAllKept(t *testing.T) {
	s := newServer(t).start("", "")
	const rotations = 8
	var all sync.WaitGroup
	for range rotations {
		all.Go(func() {
			_, err := s.dir.RotateSecret(true)
			if _, startErr := s.dir.AdoptSecrets(GivenSecrets{}); err != nil || startErr != nil {
				t.Error(err, startErr)
			}
		})
	}
	all.Wait()
	if got, err := s.dir.WithdrawSecrets(); err != nil || got.Withdrawn != rotations {
		t.Errorf("the folder knows %+v, %v; want %d withdrawn", got, err, rotations)
	}
}

func TestNoRestartBringsAnEarlierSecretBack(t *testing.T) {
	s := newServer(t).start("", "")
	own := s.own()
	s.start(secretA, own).trusts(secretA, own)
	s.refuses("", "", "set COUNTERFOIL_JWT_SECRET as at the last start")
	if _, err := s.dir.Secret(); err == nil {
		t.Error("tokens can be signed with the folder's earlier secret")
	}
	s.start(secretA, "").trusts(secretA)
	s.refuses(secretA, own, "withdrawn")

	s.start(secretB, "").trusts(secretB) // The previous one was forgotten, which can be mended.
	s.refuses(secretA, "", "COUNTERFOIL_JWT_PREVIOUS_SECRET")
	s.start(secretB, secretA).trusts(secretB, secretA)

	rotated := s.rotate(false)
	s.trusts(rotated, secretA, secretB)
	s.refuses(secretB, "", "unset it")
	s.start("", secretB).trusts(rotated, secretB)
}

func TestARestoreBringsNoWithdrawnSecretBack(t *testing.T) {
	s := newServer(t).start("", "")
	leaked, restored := s.own(), s.backUp()
	current := s.rotate(true)
	s.must(restored.dir.CarrySecretsFrom(s.dir))
	restored.start("", "").trusts(current)
	restored.refuses("", leaked, "withdrawn")
}

func TestARestoreOverAFreshServerKeepsTheDevicesSecret(t *testing.T) {
	restored, fresh := newServer(t).start(secretC, ""), newServer(t).start("", "")
	restored.must(restored.dir.CarrySecretsFrom(fresh.dir))
	restored.must(restored.dir.CarrySecretsFrom(newServer(t).dir))
	restored.start(secretC, "").trusts(secretC, fresh.own())
}

func TestARestoreOverAFreshServerKeepsTheSecretThatItWasGiven(t *testing.T) {
	for _, given := range []string{"", secretA} {
		restored, fresh := newServer(t).start(given, ""), newServer(t).start(secretB, secretC)
		earlier, err := restored.list()
		restored.must(err)
		restored.must(restored.dir.CarrySecretsFrom(fresh.dir))
		restored.refuses(given, "", "earlier secret")
		restored.start(secretB, secretC).trusts(secretB, secretC)
		restored.start(secretB, earlier[0]).trusts(secretB, earlier[0])
	}
}

func TestAHistoryOfVersion1Holds(t *testing.T) {
	s := (&server{T: t, dir: "testdata/secrets-v1"}).backUp()
	s.start("", "").trusts(secretC, secretB)
	s.refuses(secretA, "", "withdrawn")
	s.must(os.WriteFile(s.dir.historyPath(), []byte(`{"version":2}`), 0o600))
	s.refuses("", "", "newer version")
}
