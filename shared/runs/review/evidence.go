package review

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/runs/query"
	"github.com/counterfoil/counterfoil/shared/runs/summary"
	"github.com/counterfoil/counterfoil/shared/runs/views"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

const (
	// evidenceSpan is how many events a reader is sure to see from the one that is pointed out.
	evidenceSpan = 50
	// enoughEvidence is how many like events end the search.
	enoughEvidence = 200
	// maxEvidencePages bounds the search. It covers the longest run, unless its payloads are large.
	maxEvidencePages = wire.MaxSeq/paging.MaxLimit + 1
)

// NeedsSearch reports whether the flag rests on many events whose place a
// summary does not keep, so that FindEvidence has to look for them.
func (f Flag) NeedsSearch() bool {
	return f.Rule == summary.RepeatedNode || f.Rule == summary.HighFailure
}

// FindEvidence reads a run's events, and returns the seq from which its failed
// steps, or the repeats of its most repeated node, lie thickest. It returns 0
// if it finds none.
func (s Service) FindEvidence(ctx context.Context, run store.Run, rule summary.Rule) (int, error) {
	derived, err := views.Live(ctx, s.Table, func(gen views.Generation) (views.Run, error) {
		return views.ReadOne(ctx, s.Table, gen, run)
	})
	if err != nil {
		return 0, err
	}
	search := evidenceSearch{rule: rule, node: derived.State.Text.Repeats.Leader, seed: maphash.MakeSeed(), groups: map[uint64][]int{}}
	req := paging.Request{Limit: paging.MaxLimit}
	for range maxEvidencePages {
		list, err := query.Reader{Deps: s.Deps}.Events(ctx, run, query.EventFilter{}, req)
		if err != nil {
			return 0, err
		}
		for _, e := range list.Events {
			search.add(e)
		}
		if req.Cursor = list.NextCursor; req.Cursor == "" || len(search.largest) >= enoughEvidence {
			break
		}
	}
	return thickest(search.largest), nil
}

// evidenceSearch sorts the events that bear on a rule into groups of like ones.
type evidenceSearch struct {
	rule summary.Rule
	node string // The most repeated node. The summary of a run with very many nodes does not know it.
	seed maphash.Seed
	// groups holds seqs by a hash of their node, which takes less memory than its id.
	groups  map[uint64][]int
	largest []int
}

func (s *evidenceSearch) add(e query.Event) {
	if s.rule == summary.HighFailure {
		if e.Type == wire.NodeFailed {
			s.largest = append(s.largest, e.Seq)
		}
		return
	}
	node := summary.Field(rawjson.Value(e.Payload), "nodeId")
	if node == "" || s.node != "" && node != s.node {
		return
	}
	key := maphash.String(s.seed, node)
	s.groups[key] = append(s.groups[key], e.Seq)
	if len(s.groups[key]) > len(s.largest) {
		s.largest = s.groups[key]
	}
}

// thickest returns the first of some ascending seqs that has the most others within evidenceSpan after it.
func thickest(seqs []int) (start int) {
	most := 0
	for i, seq := range seqs {
		if within, _ := slices.BinarySearch(seqs[i:], seq+evidenceSpan); within > most {
			start, most = seq, within
		}
	}
	return start
}
