package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
)

func TestAnotherOwnersTokenQueuesNothingAndLeavesTheRowsLocked(t *testing.T) {
	c := newCounter(t)
	c.run(goodSale, "outbox add --db o.db --kind sale -", 0, "added 1 row")
	c.signIn("globex")
	c.run(badSale, "outbox add --db o.db --kind sale -", exitFailed, "belongs to another account or branch")
	c.run(badSale, "send --db o.db --kind sale -", exitFailed, "nothing was queued")
	c.run("", "outbox sync --db o.db", exitRowsLeft, "0 sent, 0 pending, 1 stuck")
	c.run("", "outbox list --db o.db", 0, `"detail":"locked"`)
	c.signIn("acme")
	c.run("", "outbox sync --db o.db", 0, "1 sent, 0 pending, 0 stuck")
}

func TestWithNoTokenAnyFileOpensAndANewOneIsForTheFirstToSignIn(t *testing.T) {
	c := newCounter(t)
	t.Setenv("COUNTERFOIL_TOKEN", "")
	c.run(goodSale, "outbox add --db o.db --kind sale -", 0, "added 1 row")
	c.signIn("globex")
	c.portalPages.Store(100)
	c.run("", "outbox sync --db o.db", exitRowsLeft, "login page")
	c.portalPages.Store(0)
	c.signIn("acme")
	c.run("", "outbox sync --db o.db", exitRowsLeft, "wrong_owner")
	t.Setenv("COUNTERFOIL_TOKEN", "")
	c.run(badSale, "outbox add --db o.db --kind sale -", 0, "added 1 row")
}

func TestTheServiceIsAskedWhoseAnIssuersTokenIsBeforeARowIsQueued(t *testing.T) {
	c := newCounter(t)
	t.Setenv("COUNTERFOIL_TOKEN", base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"RS256"}`))+".e30.c2ln")
	c.portalPages.Store(1)
	c.run(goodSale, "outbox add --db o.db --kind sale -", exitFailed, "login page; nothing was queued")
	if _, err := os.Stat("o.db"); err == nil {
		t.Error("an outbox was made")
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"owner":%q}`, outbox.Owner("globex", "north"))
	}))
	defer service.Close()
	c.run(goodSale, "outbox add --db o.db --kind sale - --url "+service.URL, 0, "added 1 row")
	c.signIn("acme")
	c.run("", "outbox sync --db o.db", exitRowsLeft, "wrong_owner")
}
