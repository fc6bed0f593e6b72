package access_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/request/auth"
	st "github.com/counterfoil/counterfoil/shared/service/servicetest"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestACodePairsOneDeviceForFifteenMinutes(t *testing.T) {
	w := st.NewSignedWorld(t)
	code, late := newCode(w), newCode(w)
	stored := w.StoredText()
	w.Expect(http.StatusUnauthorized, "", st.Pair, st.Pairing("AAAAA-AAAAA", "thief"))
	w.Expect(http.StatusBadRequest, "", st.Pair, st.Pairing(code, ""))
	w.Expect(http.StatusRequestEntityTooLarge, "", st.Pair, st.Pairing(code, strings.Repeat("x", 5000)))
	w.SameText(w.StoredText(), stored, "wrong tries")

	typed := " " + strings.NewReplacer("-", " – ", "0", "o", "1", "l").Replace(strings.ToLower(code)) + "\n"
	first := st.Decode[wire.Paired](w.World, w.Expect(http.StatusOK, "", st.Pair, st.Pairing(typed, "d1")))
	w.Has(w.Expect(http.StatusOK, first.Token, st.WhoAmI, ""), `"account":"acme","branch":"south","sub":"till-2-`, `"role":"device"`)
	w.Expect(http.StatusUnauthorized, "", st.Pair, st.Pairing(code, "d2"))
	w.Clock = w.Clock.Add(access.CodeLife - time.Second)
	w.Has(w.Expect(http.StatusOK, "", st.Pair, st.Pairing(code, "d1")), first.Subject)
	w.Lacks(w.StoredText()+w.Logged.String(), code, strings.ReplaceAll(code, "-", ""), first.Token)

	w.Clock = w.Clock.Add(time.Second)
	w.Expect(http.StatusUnauthorized, "", st.Pair, st.Pairing(late, "d3"))
	st.Same(w.World, "two devices of one name share a sub", paired(w).Subject == first.Subject, false)
	st.Same(w.World, "codes still stored", len(w.Items("pairings")), 1)
}

func TestOfTwoDevicesThatRaceForACodeOneIsPaired(t *testing.T) {
	w := st.NewSignedWorld(t)
	code := newCode(w)
	w.Intercept = func(operation string, call func() error) error {
		if strings.HasPrefix(strings.ToLower(operation), "put") {
			w.Intercept = nil
			w.Expect(http.StatusOK, "", st.Pair, st.Pairing(code, "quick"))
		}
		return call()
	}
	w.Expect(http.StatusUnauthorized, "", st.Pair, st.Pairing(code, "slow"))
}

func TestAPairedDeviceRenewsItsTokenAndOutlastsARestore(t *testing.T) {
	w := st.NewSignedWorld(t)
	restore := w.BackUpTable()
	first := paired(w)
	restore()
	w.Clock = w.Clock.Add(399 * st.Day)
	renewed := st.Decode[wire.Paired](w.World, w.Expect(http.StatusOK, first.Token, st.Renew+"?branch=elsewhere", ""))
	w.Clock = w.Clock.Add(399 * st.Day)
	w.Expect(http.StatusUnauthorized, first.Token, st.Renew, "")
	w.Has(w.Expect(http.StatusOK, renewed.Token, st.Renew, ""), first.Subject, `"branch":"south"`)
}

func TestWithOnlyAnIssuerPairingSaysThatItIsOff(t *testing.T) {
	w := st.NewSignedWorld(t)
	w.Signer = auth.Config{Issuer: auth.Issuer{Name: "http://127.0.0.1"}}.Signer()
	w.Has(w.Expect(http.StatusConflict, w.Owner, st.MakeCode, "{}"), "pairing is off")
	w.Has(w.Expect(http.StatusConflict, "", st.Pair, st.Pairing("AAAAA-AAAAA", "d")), wire.CodePairingOff)
}

func TestEachRoleMayUseOnlyItsRoutesOfAccess(t *testing.T) {
	w := st.NewSignedWorld(t)
	tokens := map[string]string{
		"device": w.Till, "paired": paired(w).Token, "owner": w.Owner, "auditor": w.Auditor, "admin": w.Admin,
		"stranger": w.Token("eve", auth.Owner, "other"),
	}
	for line, allowed := range map[string]string{
		st.MakeCode: "owner admin", st.Renew: "paired", "GET /v1/blocks": "owner auditor admin", st.AddBlock: "owner admin", st.LiftBlock: "owner admin",
	} {
		for name, token := range tokens {
			method, path, _ := strings.Cut(line, " ")
			status := w.Serve(st.Request(token, method, path+"?account=acme", blocking("for the "+name))).Code
			if want := strings.Contains(allowed, name); want && status/100 != 2 || !want && status != http.StatusForbidden {
				t.Errorf("%s as %s: %d", line, name, status)
			}
		}
	}
}
