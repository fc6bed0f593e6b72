package machine

import (
	"maps"
	"time"

	"github.com/counterfoil/counterfoil/shared/wire"
)

// Standing is what a device report would say now, as far as that decides whether one is due.
type Standing struct {
	Pending int
	// Reasons counts the stuck rows by code.
	Reasons map[string]int
	// Discards counts the discarded rows.
	Discards int
	// Oldest has the least age time of each kind with unsent rows, or UnknownAge.
	Oldest map[string]int64
}

// UnknownAge is the age time of a record whose own time cannot be read. It may belong to any day.
const UnknownAge = 0

// Reported is what a device report said, and when its rows were counted.
type Reported struct {
	At       int64          `json:"at"`
	Pending  int            `json:"pending"`
	Reasons  map[string]int `json:"reasons"`
	Discards int            `json:"discards"`
	// Since has the least age time of each kind of record with an unsent row from before At.
	Since map[string]int64 `json:"since"`
}

// AsOf returns what a report made at that time says of the standing.
func (s Standing) AsOf(at int64) Reported {
	since := maps.Clone(s.Oldest)
	// The service doubts all that follows a report, so a later record is no news.
	maps.DeleteFunc(since, func(kind string, age int64) bool { return kind == wire.KindEvent || age >= at })
	return Reported{At: at, Pending: s.Pending, Reasons: s.Reasons, Discards: s.Discards, Since: since}
}

func (s Standing) hasUnsentRecord() bool {
	for kind := range s.Oldest {
		if kind != wire.KindEvent {
			return true
		}
	}
	return false
}

// hasNews reports whether what the service was last told would now mislead it.
func (m *Machine) hasNews(standing Standing) bool {
	last := m.Reported
	if last == nil {
		return standing.hasUnsentRecord()
	}
	now := standing.AsOf(last.At)
	return !maps.Equal(now.Reasons, last.Reasons) || now.Discards != last.Discards ||
		!maps.Equal(now.Since, last.Since) || last.Pending > 0 && now.Pending == 0
}

// noteDay makes a report due with the first upload of records on a new day, so
// that the service can call the day before complete. It goes by the earlier of
// the two clocks: a report from before the true midnight would not settle that day.
func (m *Machine) noteDay(now, serviceTime int64, zone *time.Location) {
	if day := time.UnixMilli(min(now, serviceTime)).In(zone).Format(time.DateOnly); day != m.Day {
		m.Day, m.Reported = day, nil
	}
}

// SettleReport takes in whether the service took a report.
func (m *Machine) SettleReport(now int64, sent Reported, delivered bool) {
	m.Report.done(now, delivered)
	if delivered {
		m.Reported = &sent
	}
}

// ReportAfresh makes a report due at once, for a device that has taken a new id.
func (m *Machine) ReportAfresh(now int64) {
	m.Reported, m.Report = nil, Chore{At: now}
}
