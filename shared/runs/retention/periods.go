package retention

import "time"

// Periods says how long payloads stay, counted from their arrival.
type Periods struct {
	Hot       time.Duration // In the table.
	Keep      time.Duration // After Hot, before they expire. Zero is for ever.
	NoArchive bool          // They stay in the table for Keep too.
	// OnlyIfCheaper leaves in the table the payloads whose move would not pay for itself at AWS's prices.
	OnlyIfCheaper bool
}
