package policy

// State is where a row stands. The values are stored in outbox files.
type State string

// The states of a row.
const (
	Pending   State = "pending"   // Waiting for its turn.
	Stalled   State = "stalled"   // Stuck after a refusal or repeated failures, and still probed.
	Locked    State = "locked"    // Stuck because the token was refused, and still probed.
	Rejected  State = "rejected"  // Stuck until a person acts.
	Sent      State = "sent"      // The service confirmed it.
	Marked    State = "marked"    // A person decided that the service has it.
	Discarded State = "discarded" // A person gave it up.
)
