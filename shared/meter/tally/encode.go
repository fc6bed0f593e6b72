package tally

import (
	"encoding/binary"
	"fmt"

	"github.com/counterfoil/counterfoil/shared/meter/amount"
	"github.com/counterfoil/counterfoil/shared/store"
)

// Encode returns the stored form of sorted entries. Each has the number of bytes
// that its key shares with the one before, the number of the others and those
// bytes, its rows, and its sum. The numbers are signed varints.
func Encode(entries []Entry) []byte {
	var out []byte
	var before Key
	for _, e := range entries {
		shared := 0
		for shared < min(len(before), len(e.Key)) && before[shared] == e.Key[shared] {
			shared++
		}
		out = binary.AppendVarint(binary.AppendVarint(out, int64(shared)), int64(len(e.Key)-shared))
		out = append(binary.AppendVarint(append(out, e.Key[shared:]...), e.Rows), e.Sum.Sortable()...)
		before = e.Key
	}
	return out
}

// Decode undoes Encode.
func Decode(data []byte) ([]Entry, error) {
	var entries []Entry
	var before Key
	text, at, ok := string(data), 0, true
	number := func() int64 {
		n, size := binary.Varint(data[at:])
		at, ok = at+max(size, 0), ok && size > 0
		return n
	}
	for ok && at < len(data) {
		shared, others := number(), number()
		if ok = ok && shared >= 0 && shared <= int64(len(before)) && others >= 0 && others <= int64(len(data)-at) && shared+others > headBytes; !ok {
			break
		}
		e := Entry{Key: before[:shared] + Key(text[at:at+int(others)])}
		at += int(others)
		e.Rows = number()
		sum, rest, whole := amount.CutSortable(text[at:])
		e.Sum, at, ok = sum, len(text)-len(rest), ok && whole
		entries, before = append(entries, e), e.Key
	}
	if !ok {
		return nil, fmt.Errorf("a tally is malformed: %w", store.ErrDamaged)
	}
	return entries, nil
}

// Split cuts sorted entries into about equal runs, each of at most about maxBytes by EntryBytes.
func Split(entries []Entry, maxBytes int) (runs [][]Entry) {
	total := 0
	for _, e := range entries {
		total += e.Key.EntryBytes()
	}
	each := total / (total/maxBytes + 1)
	start, size := 0, 0
	for i, e := range entries {
		if size += e.Key.EntryBytes(); size > each || i == len(entries)-1 {
			runs, start, size = append(runs, entries[start:i+1]), i+1, 0
		}
	}
	return runs
}
