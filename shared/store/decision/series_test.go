package decision

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
)

var moods = Format[mood]{Noun: "a mood", Prefix: "moods/", Version: 1, InSeries: true}

type mood struct {
	Word string
	At   int64
}

func (m mood) Name() string     { return moods.NameInSeries("ann", m.At) }
func (mood) Replaces(mood) bool { return false }

func TestTheLastOfASeriesStandsBesideUnfinishedAndForeignFiles(t *testing.T) {
	dir := t.TempDir()
	archive := embedded.NewArchive(dir)
	add := func(word string, at int64) mood {
		m, err := moods.Append(t.Context(), archive, time.UnixMilli(at), func(at int64) mood { return mood{word, at} })
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	add("glad", 5000)
	sad := add("sad", 1000) // The clock was set back.
	if names, err := archive.List(t.Context(), "moods/", "", 0); err != nil || !slices.Equal(names, []string{sad.Name()}) {
		t.Errorf("the archive has %q, %v", names, err)
	}
	for _, name := range []string{mood{At: 9000}.Name() + ".unfinished-1", "moods/ann/2026", "moods/ann/9.json"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("{"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := moods.ReadIfStanding(t.Context(), archive, sad.Name()); got != sad || err != nil {
		t.Errorf("%v stands (%v), want %v", got, err, sad)
	}
}
