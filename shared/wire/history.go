package wire

// Limits of the marks that one request names.
const (
	MaxMarks     = 16
	MaxMarkChars = 100
)

// NoMark is a mark that no service holds. A client names it when it has
// confirmed rows that none of its marks vouches for.
const NoMark = "none"

// History is the part of a reply by which a client notices that the service has
// been restored from a backup. A mark names all that the service had stored at
// one moment. A request lists the client's marks under "marks".
type History struct {
	// Mark covers this request's rows. It means nothing to a client.
	Mark string `json:"mark,omitempty"`
	// History says whether the service still has all that the request's marks name.
	History HistoryAnswer `json:"history,omitempty"`
	// Time is the service's clock, in milliseconds since 1970.
	Time int64 `json:"time,omitempty"`
}

// HistoryAnswer is the service's answer about a request's marks.
type HistoryAnswer string

// The answers.
const (
	HistoryHeld HistoryAnswer = "held" // Every mark is part of its history, or there was none.
	HistoryLost HistoryAnswer = "lost" // At least one is not, so confirmed rows may be gone.
)
