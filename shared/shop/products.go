package shop

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/erasure/erasing"
	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
)

type product struct {
	Name    string `cbor:"1,keyasint,omitempty"`
	Arrived int64  `cbor:"2,keyasint"` // In milliseconds.
	// JSON is the product as it was put. An old one has only its name.
	JSON rawjson.Value `cbor:"3,keyasint,omitempty"`
}

var productFormat = codec.Kind[product]{Name: "product", Version: 1}

func productPartition(account string) string { return store.Join("product", account) }

func productKey(account, id string) store.Key {
	return store.Key{Partition: productPartition(account), Sort: store.Join(id)}
}

const (
	maxProducts         = 10_000 // Written one by one, within one request's deadline.
	maxProductNameChars = 1000
)

// Product is one entry of PUT /v1/products.
type Product struct {
	ID, Name string
	Raw      rawjson.Value
}

// DecodeProducts decodes the body of PUT /v1/products.
func DecodeProducts(body rawjson.Value) ([]Product, error) {
	raws, err := decode.List(body, "products", maxProducts)
	products := make([]Product, len(raws))
	for i, raw := range raws {
		values, rejection := decode.Entry(raw, "product_id", "name")
		id, _ := decode.Key(values[0])
		name, isText := values[1].Text()
		if rejection = cmp.Or(rejection, checkProduct(values[0])); rejection == nil && !values[1].Absent() && (!isText || utf8.RuneCountInString(name) > maxProductNameChars) {
			rejection = decode.Wrong("", "name", values[1], "a string of at most 1000 characters")
		}
		if rejection != nil {
			return nil, apierr.BadRequest("products[%d]: %v; nothing was changed", i, rejection)
		}
		products[i] = Product{id, name, raw}
	}
	return products, err
}

// PutProducts adds or replaces products. After an error some may be stored, and repeating it is safe.
func (s Store) PutProducts(ctx context.Context, account string, products []Product) error {
	latest := map[string]product{}
	for _, p := range products {
		latest[p.ID] = product{Name: p.Name, Arrived: s.Now().UnixMilli(), JSON: p.Raw}
	}
	ids := slices.Sorted(maps.Keys(latest))
	errs := s.Each(len(ids), func(i int) error {
		return productFormat.Put(ctx, s.Table, productKey(account, ids[i]), latest[ids[i]], store.Any)
	})
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("store the products of account %q: %w", account, err)
	}
	return nil
}

func checkProductID(id string) error {
	if !records.ValidID(id) { // The rule is the same.
		return apierr.BadRequest("product_id must be text of 1 to %d characters", decode.MaxKeyChars)
	}
	return nil
}

// Products is a page of products, each as it was last put.
type Products struct {
	Products   []json.RawMessage `json:"products"`
	NextCursor string            `json:"nextCursor,omitempty"`
}

// Products returns an account's products, in order of id.
func (s Store) Products(ctx context.Context, account string, req paging.Request) (Products, error) {
	page, err := paging.Start[json.RawMessage]("products", req)
	if err != nil {
		return Products{}, err
	}
	listed := store.Range{Partition: productPartition(account), Limit: page.Limit + 1}
	for items, err := range store.Items(ctx, s.Table, listed.After(page.After)) {
		if err != nil {
			return Products{}, fmt.Errorf("list the products of account %q: %w", account, err)
		}
		for _, item := range items {
			if text := s.productJSON(ctx, item); !page.AddSized(text, item.Key.Sort, len(text)) {
				return Products{page.Items, page.NextCursor}, nil
			}
		}
	}
	return Products{Products: page.Items}, nil
}

// productJSON returns a product as it is listed. One that cannot be read is marked, so as not to hide the rest.
func (s Store) productJSON(ctx context.Context, item store.Item) json.RawMessage {
	p, readable := s.openProduct(ctx, item)
	if p.JSON != nil {
		return json.RawMessage(p.JSON)
	}
	text, _ := json.Marshal(struct { //nolint:errchkjson // Strings always encode.
		ID      string `json:"product_id"`
		Name    string `json:"name,omitempty"`
		Damaged bool   `json:"damaged,omitempty"`
	}{store.Split(item.Key.Sort)[0], p.Name, !readable})
	return text
}

func (s Store) openProduct(ctx context.Context, item store.Item) (p product, readable bool) {
	p, err := productFormat.Open(item)
	if err != nil {
		s.Log.ErrorContext(ctx, "product unreadable", "error", err)
	}
	return p, err == nil
}

// ProductNames returns the names of those of some products that the account has.
func (s Store) ProductNames(ctx context.Context, account string, ids []string) (map[string]string, error) {
	items, err := s.readProducts(ctx, account, ids)
	names := make(map[string]string, len(items))
	for _, item := range items {
		p, _ := s.openProduct(ctx, item)
		names[store.Split(item.Key.Sort)[0]] = p.Name
	}
	return names, err
}

// readProducts returns the items of those of ids that exist. An id may be repeated, or be one that no product can have.
func (s Store) readProducts(ctx context.Context, account string, ids []string) ([]store.Item, error) {
	var keys []store.Key
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		if checkProductID(id) == nil {
			keys = append(keys, productKey(account, id))
		}
	}
	items, err := s.Table.Get(ctx, keys...)
	if err != nil {
		return nil, fmt.Errorf("read the products of account %q: %w", account, err)
	}
	return items, nil
}

// vetProducts rejects the movements of products that an account lacks. One with no products lacks none.
func (s Store) vetProducts(ctx context.Context, account string, movements []decode.Record) ([]*apierr.Error, error) {
	rejections := make([]*apierr.Error, len(movements))
	first, err := s.Table.Query(ctx, store.Range{Partition: productPartition(account), Limit: 1})
	if err != nil || len(first.Items) == 0 {
		return rejections, err
	}
	ids := make([]string, len(movements))
	for i, movement := range movements {
		ids[i] = ProductOf(movement.Raw)
	}
	items, err := s.readProducts(ctx, account, ids)
	known := store.Keys(items)
	for i, id := range ids {
		if !slices.Contains(known, productKey(account, id)) {
			rejections[i] = apierr.Invalid("unknown_product", "product_id %q is not one of this account's products; add the product, then send the movement again", id)
		}
	}
	return rejections, err
}

// EraseProducts deletes a page of an account's products.
func (s Store) EraseProducts(ctx context.Context, step erasing.Step) (erasing.Progress, error) {
	erased, next, err := s.DeleteDue(ctx, step.In(productPartition(step.Account)), func(item store.Item) bool {
		p, err := productFormat.Open(item)
		return err != nil || step.Covers(time.UnixMilli(p.Arrived))
	})
	if err != nil {
		return erasing.Progress{}, fmt.Errorf("erase the products of account %q: %w", step.Account, err)
	}
	return erasing.Progress{Erased: erased, Next: next}, nil
}
