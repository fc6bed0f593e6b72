package service_test

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// sellNaming pushes one sale with some marks.
func (w *world) sellNaming(id string, marks ...string) wire.History {
	w.Helper()
	body := `{"sales":[` + sale(id, "1") + `]}`
	if len(marks) > 0 {
		body = `{"marks":["` + strings.Join(marks, `","`) + `"],` + body[1:]
	}
	return decode[wire.Ack](w, w.expect(http.StatusOK, device, pushSales, body)).History
}

func TestAMarkIsLostOnceARestoreTakesItsRows(t *testing.T) {
	w := newWorld(t)
	restoreFirst := w.backUpTable()
	early := w.sellNaming("a")
	restoreSecond := w.backUpTable()
	late := w.sellNaming("b", early.Mark)
	same(w, "the answer before a restore", late, wire.History{Mark: late.Mark, History: wire.HistoryHeld, Time: began.UnixMilli()})

	restoreFirst()
	afterFirst := w.sellNaming("a", early.Mark)
	same(w, "a mark whose own row came again", afterFirst.History, wire.HistoryLost)

	restoreSecond()
	same(w, "a mark from before the backup", w.sellNaming("c", early.Mark).History, wire.HistoryHeld)
	same(w, "a mark from after it", w.sellNaming("d", early.Mark, late.Mark).History, wire.HistoryLost)
	same(w, "a mark of the other restore", w.sellNaming("e", afterFirst.Mark).History, wire.HistoryLost)
	w.has(w.expect(http.StatusOK, device, "POST "+wire.CheckPath, `{"runs":[],"marks":["none"]}`), `"history":"lost"`)
}

type tableWithoutHistory struct{ store.Table }

func (tableWithoutHistory) History(context.Context, []string) (store.History, error) {
	return store.History{}, errFault
}

func TestNothingIsConfirmedWithoutAMark(t *testing.T) {
	w := newWorld(t)
	w.Table = tableWithoutHistory{w.Table}
	w.lacks(w.expect(http.StatusServiceUnavailable, device, pushSales, sale("a", "1")), "received")
}

func TestMarksOfTheWrongShapeAreRefusedButABareSaleMayHaveItsOwn(t *testing.T) {
	w := newWorld(t)
	for _, marks := range []string{`"a"`, `[1]`, `[""]`, `[` + strings.Repeat(`"a",`, wire.MaxMarks) + `"a"]`} {
		w.has(w.expect(http.StatusBadRequest, device, pushSales, `{"sales":[`+sale("a", "1")+`],"marks":`+marks+`}`), "at most 16 marks")
	}
	w.has(w.expect(http.StatusOK, device, pushSales, sale("a", `1,"marks":"A+"`)), `"accepted":["a"]`, `"history":"held"`)
}

func TestWhoAmINamesTheOwnerOfATokensRows(t *testing.T) {
	w := newWorld(t)
	same(w, "the reply", w.expect(http.StatusOK, device, "GET "+wire.WhoAmIPath, ""),
		`{"account":"acme","branch":"north","sub":"the device","role":"device","owner":"94706f43a6914d61d5650215a6a68e6a"}`)
	w.expect(http.StatusUnauthorized, "", "GET "+wire.WhoAmIPath, "")
}

var historyMembers = regexp.MustCompile(`,"mark":"[^"]+","history":"held","time":\d+`)

// checkRuns returns the reply of runs:check, less what it says of marks.
func (w *world) checkRuns(body string) string {
	w.Helper()
	return historyMembers.ReplaceAllString(w.expect(http.StatusOK, device, "POST "+wire.CheckPath, body), "")
}
