// Package sqlitefile reads records straight from the pages of a damaged SQLite
// file, as https://www.sqlite.org/fileformat.html lays them out.
//
// SQLite itself stops at the first bad page, and cannot reach the sound pages
// below a lost one. Its own recovery tool is not part of the Go driver.
package sqlitefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math/bits"
)

const (
	headerBytes     = 100
	magic           = "SQLite format 3\x00"
	defaultPageSize = 4096
	// maxDepth is SQLite's own limit on the levels of a tree.
	maxDepth = 20
)

// SchemaRoot is the root page of the table that lists all the others.
const SchemaRoot = 1

// File is a SQLite file whose write-ahead log has been checkpointed.
type File struct {
	// HasHeader is false if the header is destroyed. The two fields after it
	// are then zero, and pages are taken to have SQLite's default size.
	HasHeader                  bool
	ApplicationID, UserVersion int

	source   io.ReaderAt
	pageSize int
	usable   int    // A page's bytes, less those reserved at its end.
	claimed  []bool // By page number: whether a walked tree or the free list has the page.
	err      error
}

// Open reads the header and the list of free pages.
func Open(source io.ReaderAt, size int64) *File {
	f := &File{source: source, pageSize: defaultPageSize, usable: defaultPageSize}
	header := f.readAt(0, headerBytes)
	pageSize := int(header[16])<<8 | int(header[17])<<16 // 65,536 is stored as 1.
	f.HasHeader = bytes.HasPrefix(header, []byte(magic)) && bits.OnesCount(uint(pageSize)) == 1 && pageSize >= 512
	if f.HasHeader {
		f.pageSize, f.usable = pageSize, pageSize-int(header[20])
		f.UserVersion, f.ApplicationID = uint32At(header, 60), uint32At(header, 68)
	}
	pages := (size + int64(f.pageSize) - 1) / int64(f.pageSize)
	f.claimed = make([]bool, pages+1)
	if f.HasHeader {
		f.claimFreePages(uint32At(header, 32))
	}
	return f
}

// Err returns the first failure to read from the source.
func (f *File) Err() error { return f.err }

// Tree is a table or an index.
type Tree struct {
	Root int
	// ByRowID is true for an ordinary table, and false for an index and for a
	// table WITHOUT ROWID.
	ByRowID bool
}

// Walk calls visit for each readable record of a tree, and reports whether the
// whole tree was readable. A tree can be walked only once.
func (f *File) Walk(tree Tree, visit func(Record)) (whole bool) {
	return f.walk(tree.Root, tree.ByRowID, maxDepth, visit)
}

func (f *File) walk(number int, byRowID bool, levelsLeft int, visit func(Record)) (whole bool) {
	p, ok := f.treePage(number)
	if !ok || p.byRowID != byRowID || levelsLeft == 0 {
		return false
	}
	f.claimed[number] = true
	whole = f.visitRecords(p, visit)
	for _, child := range p.children() {
		whole = f.walk(child, byRowID, levelsLeft-1, visit) && whole
	}
	return whole
}

// Orphans yields the records of the pages that no walk has reached: those below
// a lost page. Which tree a record belongs to must be told from its values.
func (f *File) Orphans() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		more := true
		for number := 1; number < len(f.claimed) && more; number++ {
			if p, ok := f.treePage(number); ok {
				f.visitRecords(p, func(r Record) { more = more && yield(r) })
			}
		}
	}
}

// claimFreePages keeps deleted rows, which free pages may still hold, out of Orphans.
func (f *File) claimFreePages(trunk int) {
	for f.unclaimed(trunk) {
		f.claimed[trunk] = true
		data := f.page(trunk)
		for i := range min(uint32At(data, 4), len(data)/4-2) {
			if leaf := uint32At(data, 8+4*i); f.unclaimed(leaf) {
				f.claimed[leaf] = true
			}
		}
		trunk = uint32At(data, 0)
	}
}

func (f *File) exists(number int) bool { return number >= 1 && number < len(f.claimed) }

func (f *File) unclaimed(number int) bool { return f.exists(number) && !f.claimed[number] }

func (f *File) page(number int) []byte {
	return f.readAt(int64(number-1)*int64(f.pageSize), f.usable)
}

// readAt gives zeros for what lies past the end of the file.
func (f *File) readAt(offset int64, length int) []byte {
	data := make([]byte, length)
	if _, err := f.source.ReadAt(data, offset); err != nil && !errors.Is(err, io.EOF) && f.err == nil {
		f.err = err
	}
	return data
}

// uint32At returns 0 if the number would lie past the end of data.
func uint32At(data []byte, offset int) int {
	if offset+4 > len(data) {
		return 0
	}
	return int(binary.BigEndian.Uint32(data[offset:]))
}
