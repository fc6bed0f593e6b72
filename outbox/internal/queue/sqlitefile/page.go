package sqlitefile

import "encoding/binary"

// The first byte of a tree's page.
const (
	indexInterior = 2
	tableInterior = 5
	indexLeaf     = 10
	tableLeaf     = 13
)

// treePage is one page of a table or an index.
type treePage struct {
	byRowID, interior bool
	cells             [][]byte // Each runs to the end of the page.
	lastChild         int
}

// treePage returns false for a page that is claimed, missing, or not of a tree.
func (f *File) treePage(number int) (treePage, bool) {
	if !f.unclaimed(number) {
		return treePage{}, false
	}
	data := f.page(number)
	head := data
	if number == SchemaRoot {
		head = data[headerBytes:]
	}
	var p treePage
	pointers := head[8:]
	switch head[0] {
	case tableLeaf, indexLeaf:
	case tableInterior, indexInterior:
		p.interior, p.lastChild, pointers = true, uint32At(head, 8), head[12:]
	default:
		return treePage{}, false
	}
	p.byRowID = head[0] == tableLeaf || head[0] == tableInterior
	count := int(binary.BigEndian.Uint16(head[3:]))
	if 2*count > len(pointers) {
		return treePage{}, false
	}
	for i := range count {
		offset := int(binary.BigEndian.Uint16(pointers[2*i:]))
		p.cells = append(p.cells, data[min(offset, len(data)):])
	}
	return p, true
}

func (p treePage) children() []int {
	if !p.interior {
		return nil
	}
	var children []int
	for _, cell := range p.cells {
		children = append(children, uint32At(cell, 0))
	}
	return append(children, p.lastChild)
}

// visitRecords reports whether every cell of the page was readable.
func (f *File) visitRecords(p treePage, visit func(Record)) (whole bool) {
	if p.interior && p.byRowID {
		return true // Such a page holds only pointers.
	}
	whole = true
	for _, cell := range p.cells {
		if p.interior {
			cell = cell[min(4, len(cell)):]
		}
		record, ok := f.record(cell, p.byRowID)
		if ok {
			visit(record)
		}
		whole = whole && ok
	}
	return whole
}

func (f *File) record(cell []byte, byRowID bool) (Record, bool) {
	r := Record{ByRowID: byRowID}
	size, cell := varint(cell)
	if byRowID {
		r.RowID, cell = varint(cell)
	}
	if size <= 0 || size > int64(len(f.claimed))*int64(f.pageSize) {
		return r, false
	}
	local := f.localBytes(int(size), byRowID)
	if local > len(cell) {
		return r, false
	}
	// What lay on a lost overflow page stays zeros, so the columns before it are kept.
	payload := make([]byte, size)
	filled := copy(payload, cell[:local])
	for next := uint32At(cell, local); filled < len(payload) && f.exists(next); {
		overflow := f.page(next)
		filled += copy(payload[filled:], overflow[4:])
		next = uint32At(overflow, 0)
	}
	var ok bool
	r.Values, ok = decodeValues(payload)
	return r, ok
}

// localBytes returns how much of a payload is on the tree's own page. The
// formula is that of the file format.
func (f *File) localBytes(size int, byRowID bool) int {
	most := (f.usable-12)*64/255 - 23
	if byRowID {
		most = f.usable - 35
	}
	if size <= most {
		return size
	}
	least := (f.usable-12)*32/255 - 23
	if local := least + (size-least)%(f.usable-4); local <= most {
		return local
	}
	return least
}
