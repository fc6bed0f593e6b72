package wire

// DeviceReportPath is the route that takes a DeviceReport. It answers 204.
const DeviceReportPath = "/v1/devices:report"

// Limits of one DeviceReport. The service refuses a report that is over any of
// them, so a client cuts its texts and keeps only the most frequent reasons.
const (
	MaxReportBytes     = 64 << 10 // Of the JSON, after any gzip is undone.
	MaxReportTextChars = 128      // Of DeviceID, Name and App.
	MaxReportReasons   = 20
	MaxReportCodeChars = 64  // Of a reason's Code, a kind and Nonce.
	MaxReportKinds     = 128 // Of Kinds, and of Unsent.
	// MaxReportDiscards is how many discarded records a report dates one by one. Each kind has one more entry for the rest.
	MaxReportDiscards = 50
)

// DeviceReport is what a device tells the service about its outbox. It holds
// counts and codes, never a row's content. DeviceID, Pending and Stuck are required.
type DeviceReport struct {
	// DeviceID is made once, and kept in the outbox's file.
	DeviceID string `json:"deviceId"`
	// Number grows by one with each report, and Nonce is drawn anew for each. By
	// them the service tells two copies of one file apart. Both may be left out.
	Number int64  `json:"number,omitempty"`
	Nonce  string `json:"nonce,omitempty"`
	// Name is what people call the device, such as "till-2".
	Name string `json:"name,omitempty"`
	// App is the app's name and version, such as "pos/3.1.0".
	App string `json:"app,omitempty"`
	// Clock is the device's time when it counted its rows, in RFC 3339.
	Clock   string `json:"clock,omitempty"`
	Pending int    `json:"pending"`
	Stuck   int    `json:"stuck"`
	// OldestUnsentAt is the time of the oldest pending or stuck row by the
	// device's clock, in RFC 3339. It is empty if there is no such row, or if
	// the time of one is unknown.
	OldestUnsentAt string `json:"oldestUnsentAt,omitempty"`
	// Reasons counts the stuck rows by the code that parked them.
	Reasons []StuckReason `json:"reasons,omitempty"`
	// Kinds lists the kinds of row that the outbox has held, sent or not.
	Kinds []string `json:"kinds,omitempty"`
	// Unsent counts the pending and stuck rows by kind.
	Unsent []UnsentRows `json:"unsent,omitempty"`
	// Discarded dates the records that a person gave up.
	Discarded []DiscardedRecords `json:"discarded,omitempty"`
}

// UnsentRows is how many of a device's rows of one kind are pending or stuck.
type UnsentRows struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	// OldestAt is the time of the oldest, in RFC 3339. It is empty if the time of one is unknown.
	OldestAt string `json:"oldestAt,omitempty"`
}

// DiscardedRecords is some discarded records of one kind, with the first and last of their times in RFC 3339.
type DiscardedRecords struct {
	Kind  string `json:"kind"`
	Count int    `json:"count"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// StuckReason is how many of a device's rows are stuck with one code.
type StuckReason struct {
	Code  string `json:"code"`
	Count int    `json:"count"`
}
