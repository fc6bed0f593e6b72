// Package paging cuts lists into pages. Where a page ends depends only on the
// list, never on how a back end happened to return it.
package paging

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
)

// The sizes of a page.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
	// MaxBytes keeps a reply within Lambda's 6 MB, even if escaping it for API
	// Gateway doubles every byte.
	MaxBytes = 2 << 20

	maxPositionBytes = 1000 // DynamoDB refuses a sort key over 1,024.
	cursorVersion    = "1"
)

// Request asks for one page.
type Request struct {
	Limit  int // Zero is DefaultLimit.
	Cursor string
}

// Page collects the items of one page.
type Page[T any] struct {
	Items []T
	// After is the position that the request's cursor names, or "" at the start.
	After string
	// Limit is the most items that the page takes.
	Limit int
	// NextCursor is set once the page has turned an item away, or was cut short.
	NextCursor string

	prefix, last string
	bytes        int
}

// Start begins a page of the named list. Another list's cursor is refused.
func Start[T any](list string, req Request) (*Page[T], error) {
	return start[T](list, req, maxPositionBytes)
}

// StartLong is Start for a list whose positions are never used as keys of the table, and so may be longer.
func StartLong[T any](list string, req Request) (*Page[T], error) {
	return start[T](list, req, 2*maxPositionBytes)
}

func start[T any](list string, req Request, maxPositionBytes int) (*Page[T], error) {
	p := &Page[T]{Items: []T{}, Limit: req.Limit, prefix: cursorVersion + list + ":"}
	if p.Limit == 0 {
		p.Limit = DefaultLimit
	}
	if req.Cursor == "" {
		return p, nil
	}
	plain, err := base64.RawURLEncoding.DecodeString(req.Cursor)
	after, ok := strings.CutPrefix(string(plain), p.prefix)
	if err != nil || !ok || after == "" || len(after) > maxPositionBytes ||
		!utf8.ValidString(after) || strings.ContainsFunc(after, func(r rune) bool { return r < ' ' }) {
		return nil, ErrCursor
	}
	p.After = after
	return p, nil
}

// ErrCursor refuses a cursor that this list did not give out.
var ErrCursor error = apierr.BadRequest("cursor is not a nextCursor of this list; pass it unchanged, or leave it out to start again")

// Add takes the item at a position, and reports whether there was room for it.
func (p *Page[T]) Add(item T, position string) bool {
	encoded, _ := json.Marshal(item) //nolint:errchkjson // A failure shows when the reply is written.
	return p.AddSized(item, position, len(encoded))
}

// AddSized is Add for a caller that knows how many bytes the item takes at most.
func (p *Page[T]) AddSized(item T, position string, size int) bool {
	if p.bytes += size; len(p.Items) == p.Limit || p.bytes > MaxBytes && len(p.Items) > 0 {
		p.CutAt(p.last)
		return false
	}
	p.Items, p.last = append(p.Items, item), position
	return true
}

// CutAt ends the page early, so that the next one begins after position.
func (p *Page[T]) CutAt(position string) {
	p.NextCursor = base64.RawURLEncoding.EncodeToString([]byte(p.prefix + position))
}
