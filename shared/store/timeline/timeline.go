// Package timeline names the history of a table that can be copied and put back
// without knowing it, as a file can.
//
// Each process that opens the table begins a timeline, with an id of its own,
// before its first commit. Every commit is counted in the latest timeline. A
// restored copy therefore lacks the timelines that began after it was taken, and
// its own latest one never grows again.
package timeline

import (
	"slices"
	"strconv"
	"strings"
)

// Timeline is a stretch of a table's history.
type Timeline struct {
	ID      string
	Commits int64
}

// Mark names the history up to the timeline's last commit.
func (t Timeline) Mark() string { return t.ID + "." + strconv.FormatInt(t.Commits, 10) }

// Parse undoes Mark. Any other text gives a timeline with no id, which no table has.
func Parse(mark string) Timeline {
	id, digits, _ := strings.Cut(mark, ".")
	commits, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return Timeline{}
	}
	return Timeline{id, commits}
}

// Hold reports whether every mark is in one of a table's timelines, and not past its end.
func Hold(known []Timeline, marks []string) bool {
	return !slices.ContainsFunc(marks, func(mark string) bool {
		named := Parse(mark)
		return !slices.ContainsFunc(known, func(t Timeline) bool { return t.ID == named.ID && t.Commits >= named.Commits })
	})
}
