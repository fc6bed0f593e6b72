// Command compare puts Segment's and PostHog's JVM libraries and the Kotlin
// outbox through the same faults on real loopback sockets, in real time, and
// counts the events that each loses. docs/comparison.md has the result. Run it
// with "make compare", which builds the app in jvm/ first and takes about 15 minutes.
//
// The fault is there from the start and covers all the writing, so the figures
// tend to be all or nothing. An event is lost if it never reached the server; a
// second copy is not counted. The faults are:
//
//   - Captive portal: 200 with a login page. Under TLS, a portal that the device
//     does not trust would look like an outage.
//   - 401: the same JSON error for every client.
//   - Outage: the connection is closed with no reply.
//   - Replies lost: the same, after the server has stored the batch.
//   - App killed: SIGKILL as event 730 is taken. A new process writes the rest.
//
// The app halts if an SDK asks for any host but the mock. The outbox talks to the
// real service in memory, with a token source that refreshes when refused. With a
// token that never changes, rows that got a 401 stay stuck and visible.
//
// The time of an append is the mean of 5,000 after a warm-up. The size of the jars
// leaves out the SQLite driver, since Android has its own.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

// writersAtOnce keeps starting JVMs from starving each other of CPU.
const writersAtOnce = 2

func main() {
	brief := flag.Duration("brief", 30*time.Second, "how long a passing fault lasts")
	long := flag.Duration("long", 10*time.Minute, "how long the long outage lasts")
	onlyCosts := flag.Bool("costs", false, "measure appends and jars, in place of losses")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var result table
	var err error
	if *onlyCosts {
		result, err = costs(ctx, 5000)
	} else {
		result, err = losses(ctx, scenarios(*brief, *long), 1000)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
	fmt.Print(result)
}

// losses lets the trials overlap, since they mostly wait.
func losses(ctx context.Context, all []scenario, events int) (table, error) {
	var names []string
	for _, s := range all {
		names = append(names, s.name)
	}
	result := newTable(fmt.Sprint("Events lost, of ", events), names...)
	group, ctx := errgroup.WithContext(ctx)
	writing := make(chan struct{}, writersAtOnce)
	for row, s := range all {
		for column, c := range clients {
			writing <- struct{}{}
			group.Go(func() error {
				lost, err := trial(ctx, c, s, events, func() { <-writing })
				if err != nil {
					return fmt.Errorf("%s, %s: %w", c.title, s.name, err)
				}
				result.cells[row][column] = strconv.Itoa(lost)
				return nil
			})
		}
	}
	return result, group.Wait()
}
