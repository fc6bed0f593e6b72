// Package report runs every measurement and prints the tables of
// docs/performance.md. `make bench` starts it, as a test with the tag bench:
// the cost model's clock needs a testing.T.
//
// It takes over a quarter of an hour. It needs what `make local-aws` needs, Node
// and PostgreSQL (POSTGRES=its/bin, if pg_config does not find it). LOG and RECEIPTS
// are optional files of gzipped JSON Lines. ONLY=Week runs one part, and
// CHART=docs/images/cost.svg redraws the chart.
//
// # Cost
//
// The handlers run on the real SDK adapters, with cold caches, against a stand-in
// in memory. SDK middleware counts units by AWS's published rules, indexes and
// transactions included, and ../meter/usage.go has the prices. Requests come a
// second apart. The queue delays and deduplicates as SQS does, and messages are
// derived as soon as they are due; a backlog would cost less. Lambda's time is
// modelled at 512 MB. Storage includes point-in-time recovery. Tests pin the
// counts, so a costly change fails CI.
//
// Logs, data transfer and the idle stack are counted only in the week's whole bill.
// That leaves out a paired device's weekly renewal of its token.
//
// A test checks the counts against the capacity that DynamoDB Local reports. They
// agree on every put, index units included, and on every read that finds its items.
// DynamoDB Local does not count empty reads, and reports a fixed figure for
// transactions, so those two follow AWS's rules unchecked.
//
// Package design describes the alternatives A and B, package powertools C, and
// command pgserve D and E.
//
// # Cold start and memory
//
// A cold start is the time from exec until the function asks for its first event,
// as the median of 101 starts on amd64. It leaves out Lambda's own sandbox, and the
// first request's fetch of the secret. A function's memory is its peak resident size
// after requests of 4 MiB in six shapes, each uploaded, derived, archived, replayed
// and read.
package report
