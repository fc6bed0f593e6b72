package main

import (
	"context"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/cmd/internal/apiclient"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestTheShopsCatalogRefusesASaleWithAPositiveQuantity(t *testing.T) {
	v := viewer{T: t}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	v.must(err)
	office, err := openBackOffice(t.TempDir(), urlOf(listener))
	v.must(err)
	defer office.table.Close()
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- office.serve(ctx, listener) }()
	defer func() { stop(); v.must(<-served) }()

	v.must(office.applyExamples(ctx))
	push := apiclient.Request{Method: http.MethodPost, Path: wire.MovementsPath, Body: []byte(`{"movements":[
		{"local_id":"sold","occurred_at":"2026-03-01T09:00:00Z","product_id":"mug","quantity":-1,"reason":"sale"},
		{"local_id":"returned","occurred_at":"2026-03-01T09:00:00Z","product_id":"mug","quantity":1,"reason":"return"},
		{"local_id":"wrong","occurred_at":"2026-03-01T09:00:00Z","product_id":"mug","quantity":"1","reason":"sale"}]}`)}
	_, err = office.admin.Do(ctx, push) // Its error quotes the acknowledgment.
	if err == nil || !strings.Contains(err.Error(), "invalid_record") {
		t.Errorf("the push ended with %v", err)
	}
	type movements struct{ Movements []movement }
	held, err := read[movements](ctx, office, "/v1/stock-movements", nil)
	if v.must(err); len(held.Movements) != 2 || held.Movements[0].LocalID != "sold" || held.Movements[1].LocalID != "returned" {
		t.Errorf("the service holds %v", held)
	}
}
