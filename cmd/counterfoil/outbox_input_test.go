package main

import (
	"os"
	"strings"
	"testing"
)

func TestSendSaysHowManyRowsWereReadRepeatedAndSentNow(t *testing.T) {
	c := newCounter(t)
	second, third := strings.Replace(goodSale, "good", "second", 1), strings.Replace(goodSale, "good", "third", 1)
	c.run(goodSale+goodSale, "send --db o.db --kind sale -", 0, "2 read, 1 repeated, 1 sent now\n")
	c.run(goodSale+second+second, "send --db o.db --kind sale -", 0, "3 read, 2 repeated, 1 sent now\nin the outbox: 2 sent, 0 pending, 0 stuck\n")
	c.run(third+badSale+second, "send --db o.db --kind sale - --json", exitRowsLeft, `{"pending":0,"stuck":1,"sent":3,"read":3,"repeated":1,"sentNow":1}`)
	c.run(third+third, "outbox add --db o.db --kind sale -", 0, "2 read, 2 repeated\nadded 0 rows")
}

func TestAnIDOfTheWrongTypeIsNamedAsSuch(t *testing.T) {
	c := newCounter(t)
	for id, want := range map[string]string{`{"n":1}`: "is an object", `[1]`: "is a list", `true`: "is true", `""`: "is empty"} {
		c.run(`{"local_id":`+id+`}`, "outbox add --db o.db --kind sale -", exitFailed, `"local_id" `+want)
	}
}

func TestAmendBlamesTheLineOfItsOneRow(t *testing.T) {
	c := newCounter(t)
	c.run(badSale, "send --db o.db --kind sale -", exitRowsLeft, "")
	for text, want := range map[string]string{
		"{\"total\":1}\n":           `input:1: amend: unreadable row: it has no "local_id"`,
		"\n[\n{\"total\":1}\n]\n\n": "input:3: amend: unreadable row",
		"{\"total\":NaN}\n":         "input:1: not JSON",
	} {
		c.run(text, "outbox amend --db o.db bad - --why typo", exitFailed, want)
	}
}

func TestASpreadsheetsSalesAreSent(t *testing.T) {
	c := newCounter(t)
	c.check(os.WriteFile("Sales.CSV", []byte("\ufeffMarch\r\nDate;Amount\r\n01.03.2026;12.50\r\n02.03.2026;3\r\n"), 0o600))
	flags := []string{"send", "Sales.CSV", "--db", "o.db", "--kind", "sale", "--id-prefix", "P", "--column", "occurred_at=Date", "--column", "total=Amount"}
	for _, step := range []struct {
		more   []string
		status int
		want   string
	}{
		{nil, exitFailed, `Sales.CSV:3: occurred_at "01.03.2026" is not RFC 3339`},
		{[]string{"--time-format", "%d.%m.%Y"}, exitFailed, "--tz"},
		{[]string{"--tz", "Europe/Berlin"}, 0, "1 row above its header, which is left out\n2 read, 0 repeated, 2 sent now"},
		{nil, 0, "2 read, 2 repeated, 0 sent now"},
	} {
		flags = append(flags, step.more...)
		if status, output := c.start(t.Context(), "", flags); status != step.status || !strings.Contains(output, step.want) {
			t.Fatalf("%q: status %d and %s", flags, status, output)
		}
	}
	c.run("", "outbox history --db o.db P-2", 0, `"sent"`)
	c.run("", "send Sales.CSV", exitUsage, "--kind")
	c.run("", "send Sales.CSV --kind sale --column total", exitUsage, "FIELD=HEADER")
	c.run(goodSale, "send - --kind sale --tz UTC", exitUsage, "ends in .csv")
}
