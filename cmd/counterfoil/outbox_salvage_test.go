package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// queueAndDamage queues 300 sales in o.db, and zeroes the page of the 250th.
func (c *counter) queueAndDamage() {
	const pageBytes = 4096
	var rows strings.Builder
	for i := 1; i <= 300; i++ {
		rows.WriteString(strings.Replace(goodSale, "good", fmt.Sprint("R-", i), 1))
	}
	c.run(rows.String(), "outbox add --db o.db --kind sale -", 0, "added 300")
	file, err := os.ReadFile("o.db")
	c.check(err)
	start := bytes.LastIndex(file, []byte(`"R-250"`)) / pageBytes * pageBytes
	clear(file[start : start+pageBytes])
	c.check(os.WriteFile("o.db", file, 0o600))
}

func TestADamagedFileShowsAsDamagedUntilItIsSalvaged(t *testing.T) {
	c := newCounter(t)
	c.queueAndDamage()
	const remedy = "counterfoil outbox salvage --db o.db"
	for _, command := range []string{"status", "sync", "list"} {
		if output := c.run("", "outbox "+command+" --db o.db", exitFailed, remedy); strings.Contains(output, `"stuck":0`) || strings.Contains(output, "0 stuck") {
			t.Errorf("%s says %s", command, output)
		}
	}
	c.run("", "outbox status --db o.db --check", exitFailed, `{"damaged":true}`)

	app, err := outbox.Open("o.db", outbox.Options{Owner: outbox.FirstToSignIn})
	c.check(err)
	c.run("", "outbox salvage --db o.db", exitFailed, "another program has the file open")
	c.check(app.Close())

	c.run("", "outbox salvage --db o.db", 0, `sale "R-250": not sent`)
	c.run(goodSale, "send --db o.db --kind sale -", 0, "0 pending, 0 stuck")
	c.run("", "outbox salvage --db o.db", 0, "The file is sound")
	c.run("", "outbox salvage --db typo.db", exitFailed, "there is no outbox")
}

func TestSyncReportsDamageThatAnotherCommandMet(t *testing.T) {
	c := newCounter(t)
	c.queueAndDamage()
	c.run("", "outbox status --db o.db", exitFailed, "salvage")
	c.run("", "outbox sync --db o.db", exitFailed, "salvage")
	c.signInAs(auth.Owner, "acme")
	c.run("", "devices --json", 0, "damaged_file")
}

func TestANewIDIsAcceptedAndNeverRepeats(t *testing.T) {
	c := newCounter(t)
	for sent := range 2 {
		id := strings.TrimSpace(c.run("", "outbox new-id R-0007", 0, "R-0007-"))
		c.run(strings.Replace(goodSale, "good", id, 1), "send --db o.db --kind sale -", 0, fmt.Sprint(sent+1, " sent"))
	}
	c.run("", "outbox new-id "+strings.Repeat("x", 112), exitUsage, "over 111 characters")
	c.run("", `outbox new-id 7"`, exitUsage, "has a quote")
}
