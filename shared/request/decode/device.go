package decode

import (
	"cmp"
	"fmt"
	"math"
	"time"
	"unicode/utf8"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/row/rawjson"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// DeviceReport reads a device's report. Fields that it does not know are
// dropped, so a row's content is never kept, and a newer client still works.
func DeviceReport(body []byte) (wire.DeviceReport, error) {
	if len(body) > wire.MaxReportBytes {
		return wire.DeviceReport{}, apierr.TooLarge("the report is %d bytes; the limit is %d (64 KiB)", len(body), wire.MaxReportBytes)
	}
	object, err := Object(body)
	if err != nil {
		return wire.DeviceReport{}, err
	}
	var id, number, nonce, name, app, clock, pending, stuck, oldest, reasons, kinds, unsent, discarded rawjson.Value
	if repeated := pick(object,
		field{"deviceId", &id}, field{"name", &name}, field{"app", &app}, field{"clock", &clock},
		field{"pending", &pending}, field{"stuck", &stuck}, field{"oldestUnsentAt", &oldest},
		field{"reasons", &reasons}, field{"kinds", &kinds}, field{"unsent", &unsent}, field{"discarded", &discarded},
		field{"number", &number}, field{"nonce", &nonce},
	); repeated != "" {
		return wire.DeviceReport{}, apierr.BadRequest("%s is given twice, with different values", repeated)
	}

	var r reportReader
	report := wire.DeviceReport{
		DeviceID:       r.text("deviceId", id, wire.MaxReportTextChars),
		Name:           r.optionalText("name", name),
		App:            r.optionalText("app", app),
		Clock:          r.optionalTime("clock", clock),
		Pending:        r.count("pending", pending),
		Stuck:          r.count("stuck", stuck),
		OldestUnsentAt: r.optionalTime("oldestUnsentAt", oldest),
	}
	for i, reason := range r.optionalList("reasons", reasons, wire.MaxReportReasons) {
		report.Reasons = append(report.Reasons, r.reason(fmt.Sprintf("reasons[%d]", i), reason))
	}
	for i, kind := range r.optionalList("kinds", kinds, wire.MaxReportKinds) {
		report.Kinds = append(report.Kinds, r.text(fmt.Sprintf("kinds[%d]", i), kind, wire.MaxReportCodeChars))
	}
	for i, rows := range r.optionalList("unsent", unsent, wire.MaxReportKinds) {
		report.Unsent = append(report.Unsent, r.unsent(fmt.Sprintf("unsent[%d]", i), rows))
	}
	for i, records := range r.optionalList("discarded", discarded, wire.MaxReportDiscards+wire.MaxReportKinds) {
		report.Discarded = append(report.Discarded, r.discarded(fmt.Sprintf("discarded[%d]", i), records))
	}
	if !number.Absent() {
		report.Number, report.Nonce = int64(r.count("number", number)), r.text("nonce", nonce, wire.MaxReportCodeChars)
	}
	if r.first != nil {
		return wire.DeviceReport{}, apierr.BadRequest("%s", r.first.Message)
	}
	return report, nil
}

// reportReader reads the fields of a report, and keeps the first mistake.
type reportReader struct{ first *apierr.Error }

func (r *reportReader) require(ok bool, name string, v rawjson.Value, want string) {
	if !ok && r.first == nil {
		r.first = Wrong(wire.CodeBadRequest, name, v, want)
	}
}

func (r *reportReader) text(name string, v rawjson.Value, maxChars int) string {
	text, ok := shortText(v, maxChars)
	r.require(ok, name, v, fmt.Sprintf("a string of 1 to %d characters", maxChars))
	return text
}

func (r *reportReader) optionalText(name string, v rawjson.Value) string {
	text, isText := v.Text()
	fits := isText && utf8.RuneCountInString(text) <= wire.MaxReportTextChars
	r.require(fits || v.Absent(), name, v, fmt.Sprintf("a string of at most %d characters", wire.MaxReportTextChars))
	return text
}

func (r *reportReader) count(name string, v rawjson.Value) int {
	n, whole := v.Whole()
	r.require(whole && n >= 0 && n <= math.MaxInt32, name, v, fmt.Sprintf("a whole number from 0 to %d", math.MaxInt32))
	return int(n)
}

// optionalTime takes a time in any spelling that uploads may use. It returns
// RFC 3339: the device's own text, with its offset, if that is what it sent.
func (r *reportReader) optionalTime(name string, v rawjson.Value) string {
	text, isText := v.Text()
	if v.Absent() || isText && text == "" {
		return ""
	}
	millis, err := instant(name, v)
	r.first = cmp.Or(r.first, err)
	if _, err := time.Parse(time.RFC3339, text); err == nil && len(text) <= len(time.RFC3339Nano) {
		return text
	}
	return wire.FormatTime(time.UnixMilli(millis))
}

func (r *reportReader) optionalList(name string, v rawjson.Value, maxLen int) []rawjson.Value {
	var elements []rawjson.Value
	if v.IsArray() {
		for element := range v.Elements() {
			elements = append(elements, element)
		}
	}
	r.require(v.Absent() || v.IsArray() && len(elements) <= maxLen, name, v, fmt.Sprintf("a list of at most %d entries", maxLen))
	return elements
}

func (r *reportReader) reason(name string, v rawjson.Value) wire.StuckReason {
	r.require(v.IsObject(), name, v, `an object such as {"code":"unknown_product","count":2}`)
	return wire.StuckReason{
		Code:  r.text(name+".code", v.Get("code"), wire.MaxReportCodeChars),
		Count: r.count(name+".count", v.Get("count")),
	}
}

func (r *reportReader) unsent(name string, v rawjson.Value) wire.UnsentRows {
	r.require(v.IsObject(), name, v, `an object such as {"kind":"sale","count":2}`)
	return wire.UnsentRows{
		Kind:     r.text(name+".kind", v.Get("kind"), wire.MaxReportCodeChars),
		Count:    r.count(name+".count", v.Get("count")),
		OldestAt: r.optionalTime(name+".oldestAt", v.Get("oldestAt")),
	}
}

func (r *reportReader) discarded(name string, v rawjson.Value) wire.DiscardedRecords {
	const want = "an object with kind, count, from and to"
	r.require(v.IsObject(), name, v, want)
	records := wire.DiscardedRecords{
		Kind:  r.text(name+".kind", v.Get("kind"), wire.MaxReportCodeChars),
		Count: r.count(name+".count", v.Get("count")),
		From:  r.optionalTime(name+".from", v.Get("from")),
		To:    r.optionalTime(name+".to", v.Get("to")),
	}
	r.require(records.From != "" && records.To != "", name, v, want)
	return records
}
