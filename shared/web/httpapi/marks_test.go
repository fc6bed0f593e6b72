package httpapi_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// sellNaming pushes one sale with some marks.
func sellNaming(w *st.World, id string, marks ...string) wire.History {
	w.Helper()
	body := `{"sales":[` + st.Sale(id, "1") + `]}`
	if len(marks) > 0 {
		body = `{"marks":["` + strings.Join(marks, `","`) + `"],` + body[1:]
	}
	return st.Decode[wire.Ack](w, w.Expect(http.StatusOK, st.Device, st.PushSales, body)).History
}

func TestAMarkIsLostOnceARestoreTakesItsRows(t *testing.T) {
	w := st.New(t)
	restoreFirst := w.BackUpTable()
	early := sellNaming(w, "a")
	restoreSecond := w.BackUpTable()
	late := sellNaming(w, "b", early.Mark)
	st.Same(w, "the answer before a restore", late, wire.History{Mark: late.Mark, History: wire.HistoryHeld, Time: st.Began.UnixMilli()})

	restoreFirst()
	afterFirst := sellNaming(w, "a", early.Mark)
	st.Same(w, "a mark whose own row came again", afterFirst.History, wire.HistoryLost)

	restoreSecond()
	st.Same(w, "a mark from before the backup", sellNaming(w, "c", early.Mark).History, wire.HistoryHeld)
	st.Same(w, "a mark from after it", sellNaming(w, "d", early.Mark, late.Mark).History, wire.HistoryLost)
	st.Same(w, "a mark of the other restore", sellNaming(w, "e", afterFirst.Mark).History, wire.HistoryLost)
	w.Has(w.Expect(http.StatusOK, st.Device, "POST "+wire.CheckPath, `{"runs":[],"marks":["none"]}`), `"history":"lost"`)
}

type tableWithoutHistory struct{ store.Table }

func (tableWithoutHistory) History(context.Context, []string) (store.History, error) {
	return store.History{}, st.ErrFault
}

func TestNothingIsConfirmedWithoutAMark(t *testing.T) {
	w := st.New(t)
	w.Table = tableWithoutHistory{w.Table}
	w.Lacks(w.Expect(http.StatusServiceUnavailable, st.Device, st.PushSales, st.Sale("a", "1")), "received")
}

func TestMarksOfTheWrongShapeAreRefusedButABareSaleMayHaveItsOwn(t *testing.T) {
	w := st.New(t)
	for _, marks := range []string{`"a"`, `[1]`, `[""]`, `[` + strings.Repeat(`"a",`, wire.MaxMarks) + `"a"]`} {
		w.Has(w.Expect(http.StatusBadRequest, st.Device, st.PushSales, `{"sales":[`+st.Sale("a", "1")+`],"marks":`+marks+`}`), "at most 16 marks")
	}
	w.Has(w.Expect(http.StatusOK, st.Device, st.PushSales, st.Sale("a", `1,"marks":"A+"`)), `"accepted":["a"]`, `"history":"held"`)
}

func TestWhoAmINamesTheOwnerOfATokensRows(t *testing.T) {
	w := st.New(t)
	st.Same(w, "the reply", w.Expect(http.StatusOK, st.Device, "GET "+wire.WhoAmIPath, ""),
		`{"account":"acme","branch":"north","sub":"the device","role":"device","owner":"94706f43a6914d61d5650215a6a68e6a"}`)
	w.Expect(http.StatusUnauthorized, "", "GET "+wire.WhoAmIPath, "")
}
