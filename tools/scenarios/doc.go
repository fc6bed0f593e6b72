// Package scenarios checks that every client library behaves the same. A
// client's example program runs as a real process against a real
// "counterfoil serve", through a proxy that lies, loses replies and stalls,
// while the process is killed at random and backups are restored.
// The package holds only tests.
//
//	go test ./tools/scenarios                                # the Go outbox
//	go test ./tools/scenarios -program "$PWD/bin/send-kotlin"
//
// A program is called as
//
//	PROGRAM --db FILE [--kind KIND] [INPUT]
//
// with COUNTERFOIL_URL and COUNTERFOIL_TOKEN set. It queues all the JSON Lines
// of INPUT or none, makes one pass whatever its timers say, and prints
// {"pending":0,"stuck":1,"sent":5} as its last line. It exits with 3 if a row
// stays pending or stuck, and with 1 if it fails. A program that is a script
// must exec the client, so that killing the process kills the client.
//
// It takes the outbox's owner from its token, as docs/protocol.md says of
// commands. With another owner's token it queues nothing and fails, but with no
// INPUT it still makes its pass.
//
// With -real-data DIR, the three public data sets of docs/testing.md go through
// the program too, and the totals must equal those of DIR/expected.json and
// DIR/expected-shop.json. Those trials also pass "--retry-for 10m", which repeats
// the pass in one process.
package scenarios
