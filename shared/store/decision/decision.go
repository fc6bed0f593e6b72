// Package decision keeps what people have decided in the archive, beside the
// table. Restoring the table undoes every trace of a decision there, and no
// device sends one again. The janitor repeats them all from here.
package decision

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Decision is what a Format holds. Its JSON is an object.
type Decision[T any] interface {
	// Name is its name in the archive, which its content decides. It is empty if a field is lacking.
	Name() string
	// Replaces reports whether it is to stand in place of another of the same name.
	Replaces(held T) bool
}

// Format is one sort of decision. The package that applies them declares it once.
type Format[T Decision[T]] struct {
	Noun    string // For messages, such as "an erasure".
	Prefix  string // It begins every name.
	Version int
	// InSeries is set if people can change such a decision. Keep those with Append.
	InSeries bool
}

// Hash stands for some names in the name of an object.
func Hash(names ...string) string {
	sum := sha256.Sum256([]byte(store.Join(names...)))
	return hex.EncodeToString(sum[:16])
}

// Keep stores a decision, and reads it back. Call it before applying one, so that none goes unrecorded.
func (f Format[T]) Keep(ctx context.Context, archive store.Archive, d T) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // JSON within it keeps its spelling.
	err := encoder.Encode(d)
	if err == nil {
		err = f.write(ctx, archive, d.Name(), fmt.Appendf(nil, "{\"v\":%d,%s", f.Version, out.Bytes()[1:]))
	}
	if err != nil {
		return fmt.Errorf("keep the record of %s: %w", f.Noun, err)
	}
	if f.InSeries {
		f.deleteEarlier(ctx, archive, d.Name())
	}
	return nil
}

// write stores an object, and again if it reads back damaged. A damaged one is never
// deleted, since another request may have put a whole one in its place by then.
func (f Format[T]) write(ctx context.Context, archive store.Archive, name string, data []byte) error {
	const attempts = 3
	for range attempts {
		if err := archive.Put(ctx, name, data); err != nil {
			return err
		}
		if _, err := f.Read(ctx, archive, name); !errors.Is(err, store.ErrDamaged) {
			return err
		}
	}
	return errors.New("the archive's copy is not what was written")
}

// Read returns the decision of that name. One whose content does not give its name
// is damaged: an erasure that had lost its runId would otherwise take a whole account.
func (f Format[T]) Read(ctx context.Context, archive store.Archive, name string) (T, error) {
	var d, none T
	data, err := archive.Get(ctx, name)
	if err != nil {
		return none, err
	}
	var head struct {
		Version int `json:"v"`
	}
	err = errors.Join(json.Unmarshal(data, &head), json.Unmarshal(data, &d))
	switch {
	case head.Version > f.Version:
		return none, fmt.Errorf("%s has version %d: %w", name, head.Version, store.ErrNewerFormat)
	case err != nil:
		return none, fmt.Errorf("%s is not the record of %s: %w: %w", name, f.Noun, store.ErrDamaged, err)
	case head.Version < 1 || d.Name() != name:
		return none, fmt.Errorf("%s lacks a field, or is not under its own name: %w", name, store.ErrDamaged)
	}
	return d, nil
}

// Merge keeps a decision, unless the archive has one of that name which stands.
func (f Format[T]) Merge(ctx context.Context, archive store.Archive, d T) error {
	held, err := f.Read(ctx, archive, d.Name())
	if errors.Is(err, store.ErrNoObject) || errors.Is(err, store.ErrDamaged) || err == nil && d.Replaces(held) {
		return f.Keep(ctx, archive, d)
	}
	return err
}
