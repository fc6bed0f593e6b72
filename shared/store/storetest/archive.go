package storetest

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
)

// Archive tests a store.Archive. Each call of open returns a new, empty one.
func Archive(t *testing.T, open func(*testing.T) store.Archive) {
	t.Run("ObjectsComeBackUnchanged", func(t *testing.T) { objectsComeBack(t, open(t)) })
	t.Run("ListIsSortedAndTakesAnyPrefix", func(t *testing.T) { listByPrefix(t, open(t)) })
	t.Run("DeleteRemovesOneObject", func(t *testing.T) { deleteRemovesOne(t, open(t)) })
	t.Run("ReadersNeverSeePartOfAnObject", func(t *testing.T) { neverPartial(t, open(t)) })
}

func lists(t *testing.T, archive store.Archive, prefix string, want ...string) {
	t.Helper()
	got, err := archive.List(t.Context(), prefix, "", 0)
	must(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("list %q: got %q, want %q", prefix, got, want)
	}
}

func objectsComeBack(t *testing.T, archive store.Archive) {
	const name = "events/week=2026-03-02/a b+é.jsonl.gz"
	for _, want := range [][]byte{[]byte("\x1f\x8b\x00\xff"), bytes.Repeat([]byte("long "), 1<<18), {}} {
		must(t, archive.Put(t.Context(), name, want))
		got, err := archive.Get(t.Context(), name)
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("got %d bytes, %.20q; want %d, %.20q", len(got), got, len(want), want)
		}
	}
	lists(t, archive, "", name)
}

func listByPrefix(t *testing.T, archive store.Archive) {
	lists(t, archive, "")
	// A walk of folders would give a/b/1 before a/b-c.
	all := []string{"a/b-c", "a/b/1", "a/b/10", "a/b/2", "a/bc/1", "z"}
	for _, name := range slices.Backward(all) {
		must(t, archive.Put(t.Context(), name, []byte(name)))
	}
	lists(t, archive, "", all...)
	lists(t, archive, "a", all[:5]...)
	lists(t, archive, "a/b", all[:5]...)
	lists(t, archive, "a/b/", all[1:4]...)
	lists(t, archive, "a/b/1", all[1:3]...)
	lists(t, archive, "a/none/")
	for i, after := range all {
		got, err := archive.List(t.Context(), "", after, 2)
		must(t, err)
		if want := all[i+1 : min(i+3, len(all))]; !slices.Equal(got, want) {
			t.Errorf("two names after %q: got %q, want %q", after, got, want)
		}
	}
}

func deleteRemovesOne(t *testing.T, archive store.Archive) {
	must(t, archive.Delete(t.Context(), "never/there"))
	for _, name := range []string{"a/1", "a/10"} {
		must(t, archive.Put(t.Context(), name, []byte(name)))
	}
	for range 2 {
		must(t, archive.Delete(t.Context(), "a/1"))
		lists(t, archive, "", "a/10")
	}
	for _, name := range []string{"a/1", "never/there"} {
		if _, err := archive.Get(t.Context(), name); !errors.Is(err, store.ErrNoObject) {
			t.Errorf("get %q: got %v, want ErrNoObject", name, err)
		}
	}
}

func neverPartial(t *testing.T, archive store.Archive) {
	const size = 200 << 10
	race(func(racer int) {
		if err := archive.Put(t.Context(), "a/object", bytes.Repeat([]byte{byte(racer)}, size)); err != nil {
			t.Error(err)
		}
		got, err := archive.Get(t.Context(), "a/object")
		if err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
			t.Errorf("read %d bytes that are not one writer's whole object: %v", len(got), err)
		}
	})
	lists(t, archive, "", "a/object")
}
