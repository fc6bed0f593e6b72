package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	// ownPrefix begins the names of a folder's other files. Query engines skip a name that begins with a dot.
	ownPrefix    = ".counterfoil-export"
	stateName    = ownPrefix + ".json"
	spoolName    = ownPrefix + ".spool"
	stateVersion = 1

	fileTimeLayout = "20060102T150405.000Z"
	noEnd          = math.MaxInt64
)

// span is some arrival times, in milliseconds. until is not included.
type span struct{ since, until int64 }

// window is the arrivals from Since up to the next window's. It has a file unless it has no rows.
// A window may be split but is never joined to another, so a row is never in two files.
type window struct {
	Since int64 `json:"since"`
	Rows  int   `json:"rows"`
	Bytes int64 `json:"bytes"`           // Of its file.
	Stale bool  `json:"stale,omitempty"` // Its file may differ from the service.
}

// contents says which rows a folder holds.
type contents struct {
	Format  Format      `json:"format"`
	Kind    outbox.Kind `json:"kind"`
	Account string      `json:"account"` // Empty is all accounts.
	Branch  string      `json:"branch"`
}

func (c contents) String() string {
	whose := "all accounts"
	if c.Account != "" {
		whose = fmt.Sprintf("account %q", c.Account)
	}
	if c.Branch != "" {
		whose += fmt.Sprintf(", branch %q", c.Branch)
	}
	return fmt.Sprintf("the %s rows of %s, as %s", c.Kind, whose, c.Format)
}

func (c contents) fileName(since int64) string {
	return fmt.Sprintf("%s-%s.%s", c.Kind, time.UnixMilli(since).UTC().Format(fileTimeLayout), c.Format)
}

// sinceOf undoes fileName.
func (c contents) sinceOf(name string) (since int64, ok bool) {
	t, err := time.Parse(fileTimeLayout, strings.TrimSuffix(strings.TrimPrefix(name, string(c.Kind)+"-"), "."+string(c.Format)))
	return t.UnixMilli(), err == nil && t.UnixMilli() >= 0 && c.fileName(t.UnixMilli()) == name
}

// folderState is what a folder remembers between runs.
type folderState struct {
	Version int `json:"version"`
	contents
	Columns []string `json:"columns"`
	// Settled is its place in the service's log of changes. Rows that arrived since then may be lacking.
	Settled int64    `json:"settled"`
	Edition string   `json:"edition"`
	Mark    string   `json:"mark"`    // It covers every row in the files.
	Windows []window `json:"windows"` // In order. The first begins at 0, and the last has no end.
}

// readState gives version 0 for a folder that remembers nothing.
func readState(dir string) (*folderState, error) {
	path := filepath.Join(dir, stateName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &folderState{Windows: []window{{}}}, nil
	} else if err != nil {
		return nil, err
	}
	s := &folderState{}
	err = json.Unmarshal(text, s)
	switch {
	case s.Version > stateVersion:
		return nil, fmt.Errorf("%s was %w", path, store.ErrNewerFormat)
	case err != nil || s.Version < 1 || len(s.Windows) == 0 || s.Windows[0].Since != 0 ||
		!slices.IsSortedFunc(s.Windows, func(a, b window) int { return cmp.Compare(a.Since, b.Since) }):
		return nil, fmt.Errorf("%s is damaged; delete it, and the next run checks every file", path)
	}
	return s, nil
}

func (s *folderState) save(dir string) error {
	s.Version = stateVersion
	text, err := json.Marshal(s)
	return cmp.Or(err, embedded.WriteFile(filepath.Join(dir, stateName), append(text, '\n')))
}

// find returns the index of the window that holds an arrival.
func (s *folderState) find(at int64) int {
	i, exact := slices.BinarySearchFunc(s.Windows, at, func(w window, at int64) int { return cmp.Compare(w.Since, at) })
	if exact {
		return i
	}
	return max(i-1, 0)
}

func (s *folderState) spanOf(i int) span {
	if i+1 < len(s.Windows) {
		return span{s.Windows[i].Since, s.Windows[i+1].Since}
	}
	return span{s.Windows[i].Since, noEnd}
}

// markStale marks the windows of some arrivals. Both ends are included.
func (s *folderState) markStale(from, through int64) {
	for i, last := s.find(from), s.find(through); i <= last; i++ {
		s.Windows[i].Stale = true
	}
}

// lastStale returns the latest row of stale windows that begin before a time.
func (s *folderState) lastStale(before int64) (_ span, found bool) {
	last := s.find(before - 1)
	for last >= 0 && !s.Windows[last].Stale {
		last--
	}
	if last < 0 || before == 0 {
		return span{}, false
	}
	first := last
	for first > 0 && s.Windows[first-1].Stale {
		first--
	}
	return span{s.Windows[first].Since, s.spanOf(last).until}, true
}

// compareWith marks the windows whose files are not as they were left, and deletes what a run that was cut off left behind.
func (s *folderState) compareWith(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	sizes := map[int64]int64{}
	for _, entry := range entries {
		name := entry.Name()
		isPart, _ := filepath.Match(partPattern, name) // The pattern is sound.
		switch since, isOurs := s.sinceOf(name); {
		case isPart || name == spoolName || strings.HasPrefix(name, stateName) && embedded.IsUnfinished(name):
			err = os.Remove(filepath.Join(dir, name))
		case isOurs:
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				sizes[since] = info.Size()
				s.splitAt(since)
			}
		case !strings.HasPrefix(name, ".") && slices.Contains([]Format{Parquet, CSV}, Format(strings.TrimPrefix(filepath.Ext(name), "."))):
			err = fmt.Errorf("%s holds %q, which this export did not write and a query would read too; give --into a folder of its own", dir, name)
		}
		if err != nil {
			return err
		}
	}
	for i, w := range s.Windows {
		s.Windows[i].Stale = w.Stale || sizes[w.Since] != w.Bytes
	}
	return nil
}

// splitAt makes a window begin at a time, unless one does. Both halves are stale.
func (s *folderState) splitAt(since int64) {
	if i := s.find(since); s.Windows[i].Since != since {
		s.Windows[i].Stale = true
		s.Windows = slices.Insert(s.Windows, i+1, window{Since: since, Stale: true})
	}
}
