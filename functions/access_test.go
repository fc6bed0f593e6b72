//go:build aws

package functions

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/counterfoil/counterfoil/shared/access"
	"github.com/counterfoil/counterfoil/shared/wire"
)

func TestTheRolesAllowPairingAndBlocks(t *testing.T) {
	w := onBinaries(t, map[string]string{"JwtIssuer": "http://127.0.0.1:1", "ConsoleClientId": "console", "ConsoleClientSecret": "of the console"})
	w.contains(w.get("/signin"), "signin/provider")
	var code access.Code
	var paired wire.Paired
	w.must(json.Unmarshal([]byte(w.expect(http.StatusOK, http.MethodPost, "/v1/pairings", `{"name":"till"}`)), &code))
	w.must(json.Unmarshal([]byte(w.expect(http.StatusOK, http.MethodPost, wire.PairPath, fmt.Sprintf(`{"code":%q,"deviceId":"d"}`, code.Code))), &paired))
	asTill, block := []string{"Authorization", "Bearer " + paired.Token}, fmt.Sprintf(`{"sub":%q,"reason":"stolen"}`, paired.Subject)

	w.expect(http.StatusNoContent, http.MethodPost, "/v1/blocks", block)
	w.contains(w.expect(http.StatusForbidden, http.MethodPost, wire.EventsPath, batch(1, 2, "r"), asTill...), wire.CodeBlocked)
	w.expect(http.StatusNotFound, http.MethodGet, "/v1/runs/r/events", "")
	w.janitor(`{"task":"repeat-erasures"}`)
	w.expect(http.StatusNoContent, http.MethodPost, "/v1/blocks:lift", block)
	w.expect(http.StatusOK, http.MethodPost, wire.RenewPath, "", asTill...)
}
