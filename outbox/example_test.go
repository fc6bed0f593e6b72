package outbox_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// A till queues a receipt, and uploads it when it can.
func Example() {
	ctx := context.Background()
	url, token, dir, cleanUp := exampleSetting()
	defer cleanUp()

	box, err := outbox.Open(filepath.Join(dir, "till.db"), outbox.Options{Owner: outbox.Owner("acme", "north")})
	check(err)
	defer box.Close()
	id := outbox.NewLocalID("R-0007") // The receipt's number alone would collide with another till's.
	check(box.Add(ctx, outbox.Sale, fmt.Appendf(nil, `{"local_id":%q,"occurred_at":"2026-03-01T09:30:00Z","total":12.50}`, id)))

	uploader, err := outbox.NewUploader(box, outbox.UploaderOptions{URL: url, Token: outbox.StaticToken(token)})
	check(err)
	_, err = uploader.Sync(ctx) // An app would start uploader.Run in a goroutine.
	check(err)

	counts, err := box.Counts(ctx)
	check(err)
	fmt.Printf("%+v\n", counts)
	// Output: {Pending:0 Stuck:0 Sent:1}
}

// A workflow engine records a run, and carries on with it after a restart.
func ExampleRecorder() {
	ctx := context.Background()
	_, _, dir, cleanUp := exampleSetting()
	defer cleanUp()

	box, err := outbox.Open(filepath.Join(dir, "phone.db"), outbox.Options{Owner: outbox.Owner("acme", "north")})
	check(err)
	run, err := box.StartRun(ctx, "run-42", "restock")
	check(err)
	check(run.NodeStarted(ctx, outbox.Node{ID: "pay"}))
	check(box.Close())

	box, err = outbox.Open(filepath.Join(dir, "phone.db"), outbox.Options{Owner: outbox.Owner("acme", "north")})
	check(err)
	defer box.Close()
	run, err = box.ResumeRun(ctx, "run-42")
	check(err)
	check(run.NodeFailed(ctx, outbox.Node{ID: "pay"}, "card declined"))
	check(run.Finish(ctx, wire.Failed))

	trace, err := box.Trace(ctx, "run-42", 0, 0)
	check(err)
	for _, row := range trace {
		fmt.Println(row.Seq, row.State)
	}
	// Output:
	// 1 pending
	// 2 pending
	// 3 pending
	// 4 pending
}

// A person corrects a row that the service rejected.
func ExampleOutbox_Amend() {
	ctx := context.Background()
	url, token, dir, cleanUp := exampleSetting()
	defer cleanUp()

	box, err := outbox.Open(filepath.Join(dir, "till.db"), outbox.Options{Owner: outbox.Owner("acme", "north")})
	check(err)
	defer box.Close()
	uploader, err := outbox.NewUploader(box, outbox.UploaderOptions{URL: url, Token: outbox.StaticToken(token)})
	check(err)
	id := outbox.NewLocalID("R-0008")
	check(box.Add(ctx, outbox.Sale, fmt.Appendf(nil, `{"local_id":%q,"occurred_at":"03/01/2026","total":5}`, id)))
	_, err = uploader.Sync(ctx)
	check(err)

	stuck, err := box.List(ctx, outbox.Filter{State: outbox.Stuck})
	check(err)
	corrected := fmt.Appendf(nil, `{"local_id":%q,"occurred_at":"2026-03-01T09:30:00Z","total":5}`, id)
	check(box.Amend(ctx, stuck[0].Key, corrected, "the date was typed by hand"))
	_, err = uploader.Sync(ctx)
	check(err)

	history, err := box.History(ctx, stuck[0].Key)
	check(err)
	for _, note := range history {
		fmt.Println(note.Action)
	}
	// Output:
	// rejected
	// amend
	// sent
}

// exampleSetting starts a service in this process, and makes a scratch folder.
func exampleSetting() (url, token, dir string, cleanUp func()) {
	dir, err := os.MkdirTemp("", "outbox")
	check(err)
	server := httptest.NewServer(newService())
	return server.URL, tokenOf("acme", "north"), dir, func() {
		server.Close()
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
