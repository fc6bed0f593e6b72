package cost

import (
	"testing"

	"github.com/counterfoil/counterfoil/bench/design"
)

func TestTillRecordsMeetTheirCostTargets(t *testing.T) {
	for _, w := range TillWorkloads(400) {
		ours, theirs := MeasureTills(t, design.CounterfoilTills, w).Used.Dollars(), MeasureTills(t, design.TransactionEach, w).Used.Dollars()
		allowed := theirs
		if w.PerRequest == 1 {
			allowed *= 1.1
		}
		if ours >= allowed {
			t.Errorf("%s: a million cost $%.2f, beside $%.2f with a transaction for each", w.Name, ours, theirs)
		}
	}
}

func TestARecordOfADeclaredKindCostsNoMoreThanASale(t *testing.T) {
	for _, w := range TillWorkloads(400)[:2] {
		sale, record := MeasureTills(t, design.CounterfoilTills, w).Used.Dollars(), MeasureTills(t, design.CounterfoilTills, w.AsDeclaredKind()).Used.Dollars()
		if record > sale {
			t.Errorf("%s: a million cost $%.2f, and $%.2f as a declared kind", w.Name, sale, record)
		}
	}
}
