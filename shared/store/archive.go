package store

import (
	"context"
	"errors"
)

// ErrNoObject is an Archive's answer for a name that it does not hold.
var ErrNoObject = errors.New("no such archive object")

// Archive keeps whole objects under slash-separated names.
type Archive interface {
	// Put stores an object durably, and never leaves part of one under its name.
	Put(ctx context.Context, name string, data []byte) error
	Get(ctx context.Context, name string) ([]byte, error)
	// List returns the first names that begin with prefix and sort after the given
	// one, which may be empty. A limit of zero returns them all.
	List(ctx context.Context, prefix, after string, limit int) ([]string, error)
	// Delete removes an object and any unfinished write of it. An absent object is success.
	Delete(ctx context.Context, name string) error
}
