package sqlitefile

import (
	"encoding/binary"
	"math"
)

// Value is a column's value: nil, int64, float64, string or []byte.
type Value = any

// Record is a table's row or an index's entry, with its columns as stored.
type Record struct {
	ByRowID bool // As for [Tree].
	RowID   int64
	Values  []Value
}

// A record's header gives each column a type. From firstBlobType on, even
// types are blobs and odd ones text, and the type gives the length too.
const (
	nullType      = 0
	floatType     = 7
	zeroType      = 8
	oneType       = 9
	firstBlobType = 12
)

// fixedBytes is the length of a value of each type up to oneType.
var fixedBytes = [...]int64{0, 1, 2, 3, 4, 6, 8, 8, 0, 0}

// decodeValues returns false unless the payload is exactly one record.
func decodeValues(payload []byte) ([]Value, bool) {
	headerSize, afterSize := varint(payload)
	typesAt := int64(len(payload) - len(afterSize))
	if headerSize <= typesAt || headerSize > int64(len(payload)) {
		return nil, false
	}
	types, data := payload[typesAt:headerSize], payload[headerSize:]
	var values []Value
	for len(types) > 0 {
		var valueType, size int64
		switch valueType, types = varint(types); {
		case valueType >= firstBlobType:
			size = (valueType - firstBlobType) / 2
		case valueType >= nullType && valueType <= oneType:
			size = fixedBytes[valueType]
		default:
			return nil, false
		}
		if size > int64(len(data)) {
			return nil, false
		}
		values = append(values, decodeValue(valueType, data[:size]))
		data = data[size:]
	}
	return values, len(data) == 0
}

func decodeValue(valueType int64, data []byte) Value {
	switch {
	case valueType == nullType:
		return nil
	case valueType == floatType:
		return math.Float64frombits(binary.BigEndian.Uint64(data))
	case valueType == zeroType || valueType == oneType:
		return valueType - zeroType
	case valueType >= firstBlobType && valueType%2 == 0:
		return data
	case valueType >= firstBlobType:
		return string(data)
	}
	n := int64(int8(data[0])) // The first byte carries the sign.
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// varint reads SQLite's big-endian integer of one to nine bytes. It returns -1
// if data ends first.
func varint(data []byte) (n int64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return n<<8 | int64(b), data[i+1:]
		}
		n = n<<7 | int64(b&0x7f)
		if b < 0x80 {
			return n, data[i+1:]
		}
	}
	return -1, nil
}

// Scan copies a record's values into strings and int64s, and reports
// whether it has exactly such values.
func (r Record) Scan(dest ...any) bool {
	ok := len(r.Values) == len(dest)
	for i := 0; ok && i < len(dest); i++ {
		switch to := dest[i].(type) {
		case *string:
			*to, ok = r.Values[i].(string)
		case *int64:
			*to, ok = r.Values[i].(int64)
		}
	}
	return ok
}
