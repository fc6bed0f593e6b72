package records

import (
	"slices"

	"github.com/counterfoil/counterfoil/shared/records"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
)

// The bounds of one page of a search that finds little.
const (
	maxBranchesSearched = 100
	// maxLongReads is how often it reads on in a list that has stopped at its own bound.
	maxLongReads = 10
)

// recordList is the records of one kind in some branches, a branch at a time.
type recordList struct {
	kind     records.Kind
	branches []string // Sorted.
	filter   records.Filter
	// search is the start of an id, in either letter case.
	search string
}

// listedRecord is a record and where it is.
type listedRecord struct {
	records.Record
	Branch string
}

type recordListPage struct {
	records    []listedRecord
	partial    bool
	nextCursor string
}

// listPlace is where a page begins: in the records of a branch that have one spelling of the search.
type listPlace struct{ branch, spelling, cursor string }

func (p listPlace) String() string { return store.Join(p.branch, p.spelling, p.cursor) }

func parseListPlace(cursor string) (listPlace, error) {
	if cursor == "" {
		return listPlace{}, nil
	}
	names := store.Split(cursor)
	if len(names) != 3 {
		return listPlace{}, paging.ErrCursor
	}
	return listPlace{names[0], names[1], names[2]}, nil
}

// listReader fills one page. The page is over once it has a next cursor.
type listReader struct {
	Visit
	list      recordList
	limit     int
	page      recordListPage
	longReads int
}

func (v Visit) readRecords(list recordList, req paging.Request) (recordListPage, error) {
	start, err := parseListPlace(req.Cursor)
	first, _ := slices.BinarySearch(list.branches, start.branch)
	r := listReader{Visit: v, list: list, limit: req.Limit}
	for i, branch := range list.branches[first:] {
		if err != nil || r.page.nextCursor != "" {
			break
		}
		if branch != start.branch {
			start = listPlace{branch: branch}
		}
		if i == maxBranchesSearched {
			r.page.nextCursor = start.String()
		} else {
			err = r.addBranch(start)
		}
	}
	return r.page, err
}

func (r *listReader) addBranch(start listPlace) (err error) {
	spellings := []string{""}
	if r.list.search != "" {
		spellings, err = r.Shop().Spellings(r.Ctx(), records.Branch{Account: r.Who.Account, Name: start.branch}, r.list.kind, r.list.search)
	}
	for _, spelling := range spellings {
		switch {
		case err != nil || r.page.nextCursor != "":
			return err
		case spelling == start.spelling:
			err = r.add(start)
		case spelling > start.spelling:
			err = r.add(listPlace{branch: start.branch, spelling: spelling})
		}
	}
	return err
}

// add reads from a place to the end of that branch and spelling, or of the page.
func (r *listReader) add(at listPlace) error {
	branch, filter := records.Branch{Account: r.Who.Account, Name: at.branch}, r.list.filter
	filter.Prefix = at.spelling
	for {
		room := r.limit - len(r.page.records)
		some, err := r.Shop().List(r.Ctx(), branch, r.list.kind, filter, paging.Request{Limit: max(room, 1), Cursor: at.cursor})
		if err != nil {
			return err
		}
		if room == 0 && len(some.Records) > 0 { // It was read only to learn whether there is a next page.
			r.page.nextCursor = at.String()
			return nil
		}
		r.page.partial = r.page.partial || some.Partial
		for _, record := range some.Records {
			r.page.records = append(r.page.records, listedRecord{record, at.branch})
		}
		if at.cursor = some.NextCursor; at.cursor == "" {
			return nil
		}
		if r.longReads++; r.longReads == maxLongReads || len(r.page.records) == r.limit {
			r.page.nextCursor = at.String()
			return nil
		}
	}
}
