package event

import "github.com/counterfoil/counterfoil/shared/row/rawjson"

// SamePayload reports whether two payloads are the same JSON value. An empty
// object is the same as no payload, since PHP sends [] for either, and the ids
// that the service reads may be integers in one and strings in the other.
func SamePayload(a, b rawjson.Value) bool {
	return rawjson.Equal(a, b) || a.IsEmpty() && b.IsEmpty() || rawjson.Equal(withIDsAsText(a), withIDsAsText(b))
}

func withIDsAsText(payload rawjson.Value) rawjson.Value {
	return payload.Replaced(func(name string, value rawjson.Value) rawjson.Value {
		if name == "workflowId" || name == "nodeId" {
			return value.IntegerAsText()
		}
		return value
	})
}
