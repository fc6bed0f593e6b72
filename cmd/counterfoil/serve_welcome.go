package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const welcomeText = `
This token is the owner of account "demo" for a day. It also signs in to the
console, at the address above. In another terminal, paste:

export COUNTERFOIL_URL=%s
export COUNTERFOIL_TOKEN=%s
curl "$COUNTERFOIL_URL%s" -H "Authorization: Bearer $COUNTERFOIL_TOKEN" \
  -d '{"events":[{"id":"%s","runId":"hello-%.8[4]s","seq":1,"type":"RunStarted","occurredAt":"%s","payload":{"workflowId":"hello"}}]}'

Send it twice: the event is accepted, then a duplicate. Read its run with:

curl "$COUNTERFOIL_URL/v1/runs" -H "Authorization: Bearer $COUNTERFOIL_TOKEN"

`

// welcome prints what a new user needs to send a first event.
func (o *serveOptions) welcome(w io.Writer, bound net.Addr, trust auth.Config) error {
	host, port, _ := net.SplitHostPort(bound.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	address := "http://" + net.JoinHostPort(host, port)
	text := "Counterfoil is listening on " + address + "\n"
	if o.printToken || !o.quiet && writesToTerminal(w) { // Anything else may be a log, and the token is real.
		now := time.Now()
		token, err := trust.Signer()(context.Background(), auth.Principal{Subject: "demo", Account: "demo", Branch: "main", Role: auth.Owner}, now.Add(defaultTokenLife))
		if err != nil {
			return err
		}
		text += fmt.Sprintf(welcomeText, address, token, wire.EventsPath, uuid.NewString(), wire.FormatTime(now))
	}
	_, err := io.WriteString(w, text)
	return err
}
