package export

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// changePage is a reply of the route that lists changes.
type changePage struct {
	Changes                []struct{ From, Through time.Time }
	Whole                  bool
	Settled                time.Time
	Account, Edition, Mark string
	History, NextCursor    string
}

func (p changePage) held() bool { return p.History == string(wire.HistoryHeld) }

// changes reads a page of the changes since a time, and asks whether the service still holds a mark.
func (t Table) changes(ctx context.Context, since int64, mark, cursor string) (page changePage, err error) {
	t.Since, t.Until = time.UnixMilli(since), time.Time{}
	list := t.list("changes")
	for name, value := range map[string]string{"kind": string(t.Kind), "mark": mark, "cursor": cursor, "branch": ""} {
		list.Query.Set(name, value)
	}
	body, err := t.Client.Get(ctx, list.Path, list.Query)
	if err != nil {
		return page, withUpgradeHint(err)
	}
	if json.Unmarshal(body, &page) != nil || page.Mark == "" {
		return page, fmt.Errorf("GET %s: the reply has no mark, so this is not Counterfoil: %.200q", list.Path, body)
	}
	return page, nil
}
