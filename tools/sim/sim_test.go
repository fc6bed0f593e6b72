package sim

import (
	"bytes"
	"fmt"
	"testing"
)

func mustPass(t *testing.T, seed uint64, opts Options) Result {
	t.Helper()
	result, err := Run(seed, opts)
	if err != nil {
		t.Fatal(err)
	}
	if result.Failure != nil {
		t.Fatalf("go run ./cmd/queue-fuzz --seed %d --runs 1\n%s", seed, result.Timeline())
	}
	return result
}

func TestFixedSeedsKeepEveryPromiseAndMeetEveryFault(t *testing.T) {
	var met Met
	for seed := range uint64(100) {
		met.Add(mustPass(t, seed, Options{}).Met)
	}
	if never := met.Never(); len(never) > 0 {
		t.Errorf("no schedule met %v", never)
	}
}

func TestSeedsThatOnceFailed(t *testing.T) {
	for seed, defect := range map[uint64]string{
		39:    "a short write lost the record of a decision",
		151:   "an object of the other table expired too early",
		269:   "the check took a summary that lagged behind an erasure for a difference",
		666:   "a till that pruned its sales between two reports was not known as a till",
		822:   "the other table expired an archived payload whose figures this one had not kept",
		1000:  "the same, for an account's erasure",
		4315:  "an account's erasure ended before the index listed a run that had just been derived",
		5056:  "the check took a run that was erased by itself for one erased with its account",
		6303:  "a request whose write was cut short deleted another's whole record of the same void",
		15769: "the other table expired an archived payload that a wake-up had counted in a new meter",
		22017: "the record of a block landed late, on top of its lift's",
	} {
		t.Run(fmt.Sprint(seed, " ", defect), func(t *testing.T) { mustPass(t, seed, Options{}) })
	}
}

func TestASeedReplaysCallForCall(t *testing.T) {
	for seed := range uint64(5) {
		var first, second bytes.Buffer
		kept := mustPass(t, seed, Options{Trace: &first}).Kept()
		mustPass(t, seed, Options{Trace: &second, Keep: kept})
		if first.Len() == 0 || !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Errorf("seed %d gave traces of %d and %d bytes that differ", seed, first.Len(), second.Len())
		}
	}
}
