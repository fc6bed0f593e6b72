//go:build aws

package functions

import (
	"html"
	"net/http"
	"regexp"
	"testing"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// page reads a page of the console as a browser that has signed in.
func (w *world) page(path string) string {
	w.Helper()
	return w.expect(http.StatusOK, http.MethodGet, path, "", "Cookie", "counterfoil="+w.token, "Authorization", "")
}

// submit sends a page's first form that posts to a path, with a note.
func (w *world) submit(status int, page, path string) string {
	w.Helper()
	form := regexp.MustCompile(`(?s)action="[.]+(` + path + `\?[^"]*)".*?name="key" value="(\w+)"`).FindStringSubmatch(page)
	if form == nil {
		w.Fatalf("no form posts to %s: %s", path, page)
	}
	return w.expect(status, http.MethodPost, html.UnescapeString(form[1]), "note=a+mistake&key="+form[2], "Cookie", "counterfoil="+w.token,
		"Authorization", "", "Content-Type", "application/x-www-form-urlencoded", "Origin", "http://example.com")
}

func TestTheTillsDevicesAndWebhooksPagesDoTheirJobs(t *testing.T) {
	w := onBinaries(t, newReceiver(t).parameters)
	w.expect(http.StatusOK, http.MethodPost, wire.SalesPath, `{"local_id":"R-0007-K3QF","occurred_at":"2026-03-01T09:00:00Z","total":1200,"currency":"JPY"}`)
	w.expect(http.StatusOK, http.MethodPost, wire.MovementsPath,
		`{"movements":[{"local_id":"R-0007-K3QF-1","occurred_at":"2026-03-01T09:00:00Z","product_id":"mug","quantity":-6,"reason":"sale"}]}`)
	w.expect(http.StatusNoContent, http.MethodPost, wire.DeviceReportPath, `{"deviceId":"shop/till 2","pending":0,"stuck":1}`)

	const day = "?from=2026-03-01&to=2026-03-01"
	w.contains(w.page("/tills/takings"+day), ">1,200<", "This may not be everything", "shop/till 2")
	w.contains(w.page("/tills/takings.csv"+day), "2026-03-01,north,JPY,1,1200,0,0,UTC,in_doubt,shop/till 2\n")
	w.contains(w.page("/tills/stock"), ">-6<", "This may not be everything")
	w.contains(w.page("/tills?id=r-0007"), "R-0007-K3QF")
	w.submit(http.StatusSeeOther, w.page("/tills/void?branch=north&id=R-0007-K3QF"), "/tills/void")
	w.contains(w.page("/tills/record?branch=north&id=R-0007-K3QF"), "Voided by", `id="related"`)

	devices := w.page("/devices")
	w.contains(devices, "shop/till 2", ">Stuck<")
	w.submit(http.StatusSeeOther, devices, "/devices/forget")
	w.contains(w.page("/devices"), "No device has reported")

	w.contains(w.page("/webhooks"), "4 notices")
	const ofSales = "/webhooks?only=demo&type=sale.received"
	w.contains(w.submit(http.StatusOK, w.page(ofSales), "/webhooks/retry-one"), "It is due now")
	w.contains(w.submit(http.StatusOK, w.page(ofSales), "/webhooks/give-up"), "Its tries have ended")
	w.contains(w.page("/webhooks?list=given-up"), "sale.received", "a mistake")
}
