package httpapi

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/request/paging"
	"github.com/counterfoil/counterfoil/shared/store"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// number reads a whole number within bounds. An absent one is 0.
func (c *call) number(name string, least, most int) (int, error) {
	text := c.params.Get(name)
	if text == "" {
		return 0, nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return 0, apierr.BadRequest("%s %q is not a whole number from %d to %d", name, text, least, most)
	}
	return int(n), nil
}

func (c *call) page() (paging.Request, error) {
	limit, err := c.number("limit", 1, paging.MaxLimit)
	return paging.Request{Limit: limit, Cursor: c.params.Get("cursor")}, err
}

// instant reads a time as uploads spell it, or a UTC date plus intoDay. An absent one is the zero time.
func (c *call) instant(name string, intoDay time.Duration) (time.Time, error) {
	text := c.params.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.Add(intoDay), nil
	}
	if millis, err := strconv.ParseInt(text, 10, 48); err == nil {
		if looksLikeAnotherUnit(millis) {
			return time.Time{}, apierr.BadRequest("%s %q would be %s as milliseconds since 1970; write a date (2026-03-01), "+
				"a time (2026-03-01T09:30:00Z), milliseconds (1772357400000), or 0 for the beginning", name, text, wire.FormatTime(time.UnixMilli(millis)))
		}
		return time.UnixMilli(millis), nil
	}
	// An offset's + that was not escaped in the URL arrives as a space.
	if i := strings.LastIndexByte(text, ' '); i > len(time.DateOnly) {
		text = text[:i] + "+" + text[i+1:]
	}
	t, err := decode.ParseTime(text)
	if err != nil {
		return t, apierr.BadRequest("%s %q %v", name, text, err)
	}
	return t, nil
}

// looksLikeAnotherUnit reports whether a number is more likely seconds since 1970,
// or a date or time written without separators, than milliseconds.
func looksLikeAnotherUnit(n int64) bool {
	// This range holds 2026, 202603 and every likely count of seconds. As milliseconds it ends in 1973.
	return n >= 1000 && n < 1e11 || decode.IsCompactTime(strconv.FormatInt(n, 10))
}

// wantsArrivals reports whether the reply is to show arrival times, which are not a function of the events.
func (c *call) wantsArrivals() (bool, error) {
	switch value := c.params.Get("arrivals"); value {
	case "", "false":
		return false, nil
	case "true":
		return true, nil
	default:
		return false, apierr.BadRequest("arrivals %q is not true or false", value)
	}
}

func (c *call) run() (store.Run, error) {
	run := store.Run{Account: c.who.Account, ID: c.r.PathValue("runId")}
	if !wire.ValidRunID(run.ID) {
		return run, apierr.NotFound("there is no run %.200q: an id is 1 to 128 of A-Z a-z 0-9 . _ : -", run.ID)
	}
	return run, nil
}

// orUploadRoute corrects a 404 for an upload route's own path, which is also a legal run id.
func (c *call) orUploadRoute(err error) error {
	if err != nil && (c.r.URL.Path == wire.EventsPath || c.r.URL.Path == wire.ImportPath) && apierr.From(err).Code == wire.CodeNotFound {
		return wrongMethod(c.w, c.r, "POST")
	}
	return err
}

// textFields reads string fields of a small JSON body. An absent one is "", and an integer is its digits.
func (c *call) textFields(names ...string) ([]string, error) {
	object, err := decode.Object(c.body)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(names))
	for i, name := range names {
		value := object.Get(name).IntegerAsText()
		var isText bool
		if texts[i], isText = value.Text(); !isText && !value.Absent() {
			return nil, apierr.BadRequest("%s %.160s is not a string", name, []byte(value))
		}
	}
	return texts, nil
}
