package entry

import (
	"bytes"
	"encoding/json"
)

// Marshal leaves < and & as written. It is for values that cannot fail to
// encode: strings, numbers and checked JSON.
func Marshal[T any](value T) json.RawMessage {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic(err)
	}
	return out.Bytes()
}
