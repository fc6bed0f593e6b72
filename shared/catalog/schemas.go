package catalog

import (
	"context"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/catalog/schema"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/store/codec"
	"github.com/counterfoil/counterfoil/shared/store/decision"
)

// A schema is an item of its own, named by its hash, so the catalog stays small and a schema is read once.
type storedSchema struct {
	JSON rawjson.Value `cbor:"1,keyasint"`
}

var schemaFormat = codec.Kind[storedSchema]{Name: "schema", Version: 1}

func schemaKey(hash string) store.Key { return store.Key{Partition: "schemas", Sort: hash} }

// HashOf returns what stands for a schema in Catalog.Kinds.
func HashOf(s *schema.Schema) string {
	if s == nil {
		return ""
	}
	return decision.Hash(string(s.JSON))
}

// PutSchema stores a schema. Call it before saving a catalog that names it.
func (r Reader) PutSchema(ctx context.Context, s *schema.Schema) error {
	if s == nil {
		return nil
	}
	return schemaFormat.Put(ctx, r.Table, schemaKey(HashOf(s)), storedSchema{s.JSON}, store.Any)
}

// Schema returns a kind's schema, or nil if it has none.
func (r Reader) Schema(ctx context.Context, c *Catalog, kind string) (*schema.Schema, error) {
	hash := c.Kinds[kind]
	r.mu.Lock()
	s := r.schemas[hash]
	r.mu.Unlock()
	if hash == "" || s != nil {
		return s, nil
	}
	stored, rev, err := schemaFormat.Get(ctx, r.Table, schemaKey(hash))
	if err == nil && rev == store.Absent {
		err = fmt.Errorf("it is missing: %w", store.ErrDamaged)
	}
	if err == nil {
		s, err = schema.Compile(stored.JSON)
	}
	if err != nil {
		return nil, fmt.Errorf("read the schema of kind %q: %w", kind, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.schemas) > len(c.Kinds) || r.schemas == nil {
		r.schemas = map[string]*schema.Schema{} // Some are no kind's any more.
	}
	r.schemas[hash] = s
	return s, nil
}
