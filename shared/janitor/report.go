package janitor

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/store"
)

// MaxProblems is the most that a Report lists.
const MaxProblems = 100

// Report says what one or more passes did.
type Report struct {
	More     bool      `json:"more"`     // A duty stopped at its bound, and has more to do now.
	Checked  int       `json:"checked"`  // Runs made sure to be derived.
	Archived int       `json:"archived"` // Slots whose payloads moved to the archive.
	Dropped  int       `json:"dropped"`  // Slots and records erased or expired.
	Folded   int       `json:"folded"`   // Deltas that were added to the pages of their ledgers.
	Rebuilt  int       `json:"rebuilt"`  // Runs derived into a new generation.
	Problems []Problem `json:"problems"` // The first 100.
}

// Problem is something that could not be dealt with. Later passes try it again.
type Problem struct {
	Account string `json:"account"` // Empty if the problem concerns the whole service.
	RunID   string `json:"runId"`   // Empty if it concerns more than one run.
	Reason  string `json:"reason"`
}

// ProblemOf returns a Problem that concerns one run.
func ProblemOf(run store.Run, reason string) Problem {
	return Problem{Account: run.Account, RunID: run.ID, Reason: reason}
}

// Add sums the report of later work into r. More becomes that of the later work.
func (r *Report) Add(later Report) {
	r.More = later.More
	r.Checked += later.Checked
	r.Archived += later.Archived
	r.Dropped += later.Dropped
	r.Rebuilt += later.Rebuilt
	r.Folded += later.Folded
	for _, p := range later.Problems {
		r.addProblem(p)
	}
}

func (r *Report) addProblem(p Problem) {
	if len(r.Problems) < MaxProblems && !slices.Contains(r.Problems, p) {
		r.Problems = append(r.Problems, p)
	}
}

// didWork reports whether any of the counts is above zero.
func (r *Report) didWork() bool { return r.Checked+r.Archived+r.Dropped+r.Rebuilt+r.Folded > 0 }
