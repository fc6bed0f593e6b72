package metrics

import (
	"strings"
	"testing"
)

func TestEmitCountsLeavesOutZeros(t *testing.T) {
	var out strings.Builder
	emitter := New(&out, "stack")

	emitter.EmitCounts(Count(Retry, 0))
	if out.Len() != 0 {
		t.Errorf("a zero alone wrote %s", &out)
	}
	emitter.EmitCounts(Count(Accepted, 3), Count(Retry, 0))
	if line := out.String(); !strings.Contains(line, `"Accepted":3`) || strings.Contains(line, "Retry") {
		t.Errorf("got %s, want Accepted and no Retry", line)
	}
}
