package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const pastMonths = 11

// customers are the accounts, and how busy each is.
var customers = []struct {
	account string
	share   float64
}{{grocer, 1}, {"harbour-bakery", 0.4}, {"mill-lane-florist", 0.15}}

// fillHistory uploads a year of runs, each month at its own time.
func (b *backOffice) fillHistory(ctx context.Context) error {
	dice, now := newDice(1), time.Now().UTC()
	for month := range pastMonths + 1 {
		from := time.Date(now.Year(), now.Month()-time.Month(pastMonths-month), 1, 0, 0, 0, 0, time.UTC)
		length := min(from.AddDate(0, 1, 0).Sub(from), now.Sub(from)) - time.Minute
		if length < time.Hour {
			break
		}
		b.pretended.Store(new(from.Add(length)))
		busy := float64(12+2*month+dice.IntN(8)) * length.Hours() / (30 * 24)
		for i, c := range customers {
			var events []wire.Event
			someTime := func() time.Time { return from.Add(time.Duration(dice.Int64N(int64(length - time.Minute)))) }
			for range int(busy*c.share) + 1 {
				events = append(events, routine[dice.IntN(len(routine))].events(dice, someTime())...)
			}
			if month == pastMonths-1 && i == 1 {
				events = append(events, leak.events(dice, someTime())...)
			}
			if err := b.upload(ctx, c.account, events); err != nil {
				return err
			}
		}
	}
	b.pretended.Store(nil)
	return nil
}

// events returns a whole run that started at a time.
func (w workflow) events(dice *rand.Rand, at time.Time) (events []wire.Event) {
	runID := w.runID(dice)
	start := beat{kind: wire.RunStarted, payload: fmt.Appendf(nil, `{"workflowId":%q}`, w.id)}
	for i, b := range append([]beat{start}, w.execute(dice)...) {
		at = at.Add(b.after)
		events = append(events, wire.Event{ID: uuid.NewString(), RunID: runID, Seq: i + 1, Type: b.kind, OccurredAt: wire.FormatTime(at), Payload: b.payload})
	}
	return events
}

func (b *backOffice) upload(ctx context.Context, account string, events []wire.Event) error {
	token, err := b.token(auth.Principal{Account: account})
	if err != nil {
		return err
	}
	client, err := apiclient.New(b.url, token)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(events, wire.MaxEntries) {
		body := fmt.Appendf(nil, `{"events":%s}`, encode(some))
		if _, err := client.Do(ctx, apiclient.Request{Method: http.MethodPost, Path: wire.EventsPath, Body: body}); err != nil {
			return err
		}
	}
	return nil
}
