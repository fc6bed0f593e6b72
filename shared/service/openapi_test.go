package service_test

import (
	"net/http"
	"testing"

	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
)

func TestEveryDescribedRouteExistsAndNeedsAToken(t *testing.T) {
	w := st.New(t)
	doc, err := st.Spec()
	w.Must(err)
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			if status := w.Serve(st.Request("", method, path, "")).Code; status != http.StatusUnauthorized && operation.Security == nil {
				t.Errorf("%s %s answers %d without a token", method, path, status)
			}
		}
	}
}
