package store_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
)

// awkward holds names that would collide, or sort wrongly, if joined as they are.
var awkward = []string{"", "a", "ab", "a|", "|a", "a|b", "a}", "a%7Cb", "%", "%25", "%zz", "a+b c", "\x00", "\x01", "\n", "é🧾"}

func within(r store.Range, sort string) bool { return r.From <= sort && (r.To == "" || sort <= r.To) }

func TestSplitUndoesJoin(t *testing.T) {
	for _, a := range awkward {
		for _, b := range awkward {
			joined := store.Join(a, b)
			if got := store.Split(joined); !slices.Equal(got, []string{a, b}) {
				t.Errorf("%q and %q came back as %q", a, b, got)
			}
			if strings.ContainsFunc(joined, func(r rune) bool { return r < ' ' }) {
				t.Errorf("%q holds a control character", joined)
			}
		}
	}
}

func TestStoredKeysKeepTheirSpelling(t *testing.T) {
	if got, want := store.Join("run", "a|b%\n", "é"), "run|a%7Cb%25%0A|é"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestUnderSelectsOnlyItsOwnNames(t *testing.T) {
	for _, mine := range awkward {
		for _, a := range awkward {
			for _, b := range awkward {
				if got := within(store.Under("p", mine), store.Join(a, b)); got != (a == mine) {
					t.Errorf("under %q: (%q, %q) selected = %v", mine, a, b, got)
				}
			}
		}
	}
}

func TestAfterSkipsOneKeyAndNeverWidens(t *testing.T) {
	r := store.Range{From: "b"}
	if after := r.After("c"); within(after, "c") || !within(after, "c ") {
		t.Errorf("after c: %+v", after)
	}
	if r.After("a") != r || r.After("") != r {
		t.Error("a key before the range changed it")
	}
}
