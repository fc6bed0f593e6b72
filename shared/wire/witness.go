package wire

// MaxWitnesses is how many witnesses one request may name.
const MaxWitnesses = 8

// Witness names a row that the service has confirmed. An upload or a
// CheckRequest lists some under "witnesses", to learn whether the service still
// holds them: after a restore from backup it lacks the rows that it stored last.
// The question stores nothing.
type Witness struct {
	Kind string `json:"kind"`
	// ID is an event's id, or a till record's local_id.
	ID string `json:"id"`
	// RunID and Seq are an event's.
	RunID string `json:"runId,omitempty"`
	Seq   int    `json:"seq,omitempty"`
}

// WitnessAnswer says whether the service held a request's witnesses before it
// stored the request's rows. It is empty if the request named none, or if the
// service is too old to know the question.
type WitnessAnswer string

// The answers.
const (
	WitnessesHeld    WitnessAnswer = "held"    // It holds them all.
	WitnessesMissing WitnessAnswer = "missing" // It lacks at least one.
	WitnessesUnknown WitnessAnswer = "unknown" // A passing fault kept it from looking.
)
