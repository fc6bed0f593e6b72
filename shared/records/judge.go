package records

import (
	"strings"

	"github.com/counterfoil/counterfoil/shared/request/ack"
	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
)

// judge settles an entry whose local id is held, as a duplicate or a conflict.
// Any entry is a duplicate of an erased record, since there is nothing to compare.
func judge(shape decode.Shape, e decode.Record, held record, result *ack.Result) {
	var differing []string
	if held.JSON != nil {
		differing = shape.DifferingFields(e.Raw, held.JSON)
	}
	if len(differing) == 0 {
		result.Fate = ack.Duplicate
		return
	}
	result.Reject(apierr.Conflict("local_id %q is already held for this branch with different content, in: %.200s", e.LocalID, strings.Join(differing, ", ")))
}
