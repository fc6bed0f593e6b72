package design

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/counterfoil/counterfoil/bench/device"
	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/catalog"
	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/service"
	"github.com/counterfoil/counterfoil/shared/service/deps"
	"github.com/counterfoil/counterfoil/shared/shop"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// Push stores a till's request, sent to wire.SalesPath or wire.MovementsPath. Nil means that every record is stored.
type Push func(ctx context.Context, path string, body []byte) error

// TillDesign deploys a way of storing and counting till records.
type TillDesign func(Cloud) Push

// CounterfoilTills is the product.
func CounterfoilTills(cloud Cloud) Push {
	uploads := service.Uploads(service.Config{Table: cloud.Table, Now: cloud.Now, Verifier: device.Verifier(), CatalogLife: catalog.CloudLife, BlocksLife: access.CloudLife})
	return func(ctx context.Context, path string, body []byte) error {
		return device.Call(uploads, device.Request(ctx, http.MethodPost, path, bytes.NewReader(body)))
	}
}

// TransactionEach serves the same lists and figures from the same table, with one
// transaction for each record: its conditional put, a pointer that lists it by
// time or product, and an addition to a counter.
//
// It is priced at its best. It reads nothing before it writes but the products,
// keeps no list of branches, and its 32 transactions at once never conflict.
func TransactionEach(cloud Cloud) Push {
	d := deps.Deps{Table: cloud.Table}.WithDefaults()
	return func(ctx context.Context, path string, body []byte) error {
		decodeBody, readFacts := shop.DecodeSales, shop.SaleFacts
		if path == wire.MovementsPath {
			decodeBody, readFacts = shop.DecodeMovements, shop.MovementFacts
		}
		records, _, err := decode.Upload(body, decodeBody)
		if err == nil && path == wire.MovementsPath {
			err = checkProducts(ctx, cloud.Table, records)
		}
		if err != nil {
			return err
		}
		return cmp.Or(d.Each(len(records), func(i int) error {
			facts, err := readFacts(records[i].Raw)
			if err != nil {
				return err
			}
			return cloud.Table.Transact(ctx, recordTransaction(records[i], facts, cloud.Now()))
		})...)
	}
}

// checkProducts looks each product up once, as a movement of an unknown one must be rejected.
func checkProducts(ctx context.Context, table store.Table, movements []decode.Record) error {
	var keys []store.Key
	for _, m := range movements {
		if key := (store.Key{Partition: store.Join("product", device.Account), Sort: store.Join(shop.ProductOf(m.Raw))}); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	known, err := table.Get(ctx, keys...)
	if err == nil && len(known) < len(keys) {
		err = fmt.Errorf("%d products are unknown", len(keys)-len(known))
	}
	return err
}

var (
	storedRecord  = codec.Kind[rawjson.Value]{Name: "record", Version: 1}
	storedPointer = codec.Kind[struct{}]{Name: "pointer", Version: 1}
)

func recordTransaction(r decode.Record, facts shop.Facts, arrived time.Time) store.Tx {
	record := storedRecord.Item(store.Key{Partition: store.Join("record", device.Account), Sort: r.LocalID}, r.Raw)
	record.Index = store.Key{Partition: store.Join("arrived", device.Account), Sort: store.Join(wire.FormatTime(arrived), r.LocalID)}
	pointer := storedPointer.Item(store.Key{
		Partition: store.Join("pointer", device.Account, facts.ProductID), Sort: store.Join(wire.FormatTime(facts.OccurredAt), r.LocalID),
	}, struct{}{})
	counted := cmp.Or(facts.ProductID, wire.FormatTime(facts.OccurredAt.Truncate(15*time.Minute))+facts.Currency)
	value, _ := amount.ParseMoney(facts.Amount)
	return store.Tx{
		Puts: []store.Put{{Item: record, If: store.Absent}, {Item: pointer, If: store.Any}},
		Adds: []store.Add{{
			Key:    store.Key{Partition: store.Join("counter", device.Account), Sort: counted},
			Counts: store.Counts{"n": 1, "millionths": value.Scaled(amount.MoneyPlaces).Int64()},
		}},
	}
}
