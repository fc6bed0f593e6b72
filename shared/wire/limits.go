// Package wire holds the names, shapes and limits of Counterfoil's HTTP API.
// It and the outbox packages are the Go API that other programs may rely on.
package wire

// Routes that devices post to.
const (
	EventsPath    = "/v1/runs/events:batchAppend"
	CheckPath     = "/v1/runs:check"
	SalesPath     = "/v1/sales:push"
	MovementsPath = "/v1/stock-movements:push"
	RecordsPath   = "/v1/records:push" // It takes ?kind=.
)

// ImportPath is like EventsPath, for an admin who loads events from another system.
const ImportPath = "/v1/runs/events:import"

// OwnerHeader names whose rows a request carries. Every acknowledgment has it,
// and a request that sends another owner's value stores nothing.
const OwnerHeader = "Counterfoil-Owner"

// Limits of one upload.
const (
	MaxEntries    = 200
	MaxEntryBytes = 256 << 10 // Leaves room for keys in DynamoDB's 400 KB item.
	MaxBodyBytes  = 4 << 20   // Before and after gzip. In base64 it still fits Lambda's 6 MB.
	MaxDepth      = 100       // Of objects and arrays. The entry itself is the first level.
	MaxSeq        = 100_000
)
