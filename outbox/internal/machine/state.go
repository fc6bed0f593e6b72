// Package machine decides when an outbox sends what. It is a pure state
// machine: the time, a view of the queue and the last reply go in, and the next
// request or a wait comes out. It has no clock, file or network.
//
// docs/protocol.md states the same rules in words, and the clients in other
// languages are ports of this package. All times are whole milliseconds, by the
// device's clock unless they say otherwise.
package machine

import "github.com/counterfoil/counterfoil/outbox/policy"

// Machine is the rules and the state that they work on. Its methods change
// State, and the caller stores it.
type Machine struct {
	Rules Rules `json:"-"`
	State
}

// State is all that the machine remembers. It is kept in the outbox's file,
// because a phone's scheduler starts a fresh process for each pass. The zero
// value is a new outbox's, and losing it loses no row.
type State struct {
	// Admitted is the highest key that may be sent. Later rows wait for company.
	Admitted int64 `json:"admitted"`
	// Lanes are by kind. A kind that is left out has the zero Lane.
	Lanes map[string]Lane `json:"lanes"`
	// Turn is the kind that was uploaded last. The next name goes first among equals.
	Turn string `json:"turn"`
	Hold *Hold  `json:"hold"`
	// Grace is true after a full batch has passed. One failure is then forgiven.
	Grace bool `json:"grace"`

	// BatchBytes is the size that the link has been found to carry, or 0 for the rules' size.
	BatchBytes int64 `json:"batchBytes"`
	// QuickBatches counts the full batches that passed quickly at that size.
	QuickBatches int `json:"quickBatches"`

	// Marks name the points of the service's history that cover the confirmed
	// rows. If the service has lost one, it has been restored from a backup.
	Marks []string `json:"marks"`
	// CheckedAt is when the service last answered about them.
	CheckedAt int64 `json:"checkedAt"`
	// VouchedAt is when it last held them all, by its own clock.
	VouchedAt int64 `json:"vouchedAt"`
	// AskSoon is true if they are to be asked about, however recent CheckedAt is.
	AskSoon bool  `json:"askSoon"`
	Ask     Chore `json:"ask"`
	// Losses counts the uploads that were answered "lost" since a lane last got to its end.
	Losses int `json:"losses,omitempty"`

	// Reported is the last device report that was delivered, or nil if a new one is due.
	Reported *Reported `json:"reported"`
	Report   Chore     `json:"report"`
	// Day is the device's date at the last upload of records, as 2026-03-01.
	Day string `json:"day"`
}

// Lane is the state of one kind of row. Each kind has its own route, which can
// fail while the others work.
type Lane struct {
	// Failures counts the lane's uploads that have held it or the queue since one passed.
	Failures int `json:"failures"`
	// Proven is true if the lane's last upload passed.
	Proven bool `json:"proven"`
	// Fresh is true if rows have been admitted since the queue was last held.
	Fresh bool `json:"fresh"`
	// AfterKey and AfterRun say where the search for the next probe starts.
	AfterKey int64  `json:"afterKey"`
	AfterRun string `json:"afterRun"`
	Stuck    *Stuck `json:"stuck"`
	// Pause keeps this lane alone back, because the service does not know its kind or keeps losing rows.
	Pause *Pause `json:"pause"`
}

// Pause is a wait that began at At.
type Pause struct {
	At   int64 `json:"at"`
	Wait int64 `json:"wait"`
}

// Stuck says that a lane's waiting rows up to a key show as stuck, and why.
type Stuck struct {
	Through int64        `json:"through"`
	State   policy.State `json:"state"` // Stalled or Locked.
	Code    string       `json:"code"`
	Message string       `json:"message"`
}

// Hold keeps the whole queue back after a failure. It lasts until an upload
// passes, and lets one request through each time that its wait is over.
type Hold struct {
	At int64 `json:"at"`
	// Random is the number that was drawn for the wait's jitter.
	Random int64 `json:"random"`
	// RetryAfter is the least wait, if the reply asked for one.
	RetryAfter int64 `json:"retryAfter"`
	// Probe is true if the next upload is to be a single row.
	Probe bool `json:"probe"`
	// Woken is true if only RetryAfter is left to wait for.
	Woken bool `json:"woken"`
	// Refused is true if the service itself refused the request, and Locked if
	// that was for its token.
	Refused bool `json:"refused"`
	Locked  bool `json:"locked"`
	// Status, Code and Message are for people.
	Status  int    `json:"status"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Chore spaces out the requests that carry no rows: the next may be made Wait after At.
type Chore struct {
	At       int64 `json:"at"`
	Wait     int64 `json:"wait"`
	Failures int   `json:"failures"`
}

// Row is what the machine knows of a waiting row: one that is not sent, parked
// or decided by a person.
type Row struct {
	// Key grows with each row added, and is never reused.
	Key             int64
	Kind, ID, RunID string
	Seq             int64 // Of an event. It is 0 if it cannot be read.
	Bytes           int64
	QueuedAt        int64
	// Finishes is true for a RunFinished event.
	Finishes bool
	Attempts int
	// Halvings limits the row's batch to BatchRows halved so many times. Rows
	// with fewer halvings are sent first.
	Halvings int
	// MayBeHeld is true if a request with the row may have reached the service,
	// and the service has not rejected the row by name since.
	MayBeHeld bool
}

// View is the part of the queue that the machine looks at.
type View struct {
	// Arrivals are the first BatchRows waiting rows with a key over Admitted, by key.
	Arrivals []Row
	// Lanes has an entry for each kind with waiting rows, by name.
	Lanes []LaneView
	// NextDue is the wait until the first row that was set aside is due, or 0 if none is set aside.
	NextDue int64
	// Kept is true if there are confirmed rows that are not yet pruned.
	Kept bool
	// Standing is needed only if no upload is due: see [Machine.UploadDue].
	Standing Standing
}

// LaneView holds rows of one kind that are admitted and due.
type LaneView struct {
	Kind string
	// Rows are the first BatchRows of them, by halvings and then by key.
	Rows []Row
	// Probe is the first of them with no halvings, by key, after the lane's AfterKey
	// and outside its AfterRun, or nil. It is needed only while [Machine.Probing].
	Probe *Row
}

// changeLane changes the lane of one kind.
func (m *Machine) changeLane(kind string, change func(*Lane)) {
	if m.Lanes == nil {
		m.Lanes = map[string]Lane{}
	}
	lane := m.Lanes[kind]
	change(&lane)
	m.Lanes[kind] = lane
}

// remaining returns what is left of a wait that began at start. It is 0 once
// the clock has gone back past the start, since catching up could take years.
func remaining(start, wait, now int64) int64 {
	if now < start {
		return 0
	}
	return max(0, start+wait-now)
}
