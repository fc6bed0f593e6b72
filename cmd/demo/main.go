// Command demo runs the service beside a made-up grocer's workflow engine,
// delivery van, tills and inspector, which upload to it over bad links. It keeps nothing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/outbox/syncpage"
)

const welcome = `The console:          %s
The till's sync page: %s

Sign in to the console with this admin's token:

%s

Ctrl-C ends the demo and deletes its data.

`

type options struct {
	listen, tillListen string
	speed              int // How many times faster than life things happen.
}

func main() {
	o := options{speed: 1}
	flag.StringVar(&o.listen, "listen", "127.0.0.1:8080", "the service's `address`; port 0 takes a free one")
	flag.StringVar(&o.tillListen, "till-listen", "127.0.0.1:0", "the `address` of the till's sync page")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

// demo is what the scenes share.
type demo struct {
	*backOffice
	speed    int
	dir      string
	tillURL  string
	narrator *log.Logger
}

// run plays the demo until ctx ends, which is no error.
func run(ctx context.Context, o options, out io.Writer) error {
	front, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen, or LISTEN for make", err)
	}
	defer front.Close()
	counter, err := net.Listen("tcp", o.tillListen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --till-listen", err)
	}
	defer counter.Close()
	dir, err := os.MkdirTemp("", "counterfoil-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	office, err := openBackOffice(dir, urlOf(front))
	if err != nil {
		return err
	}
	defer office.table.Close()

	d := &demo{office, o.speed, dir, urlOf(counter), log.New(out, "", log.Ltime|log.LUTC)}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return office.serve(running, front) })
	group.Go(func() error {
		if err := office.applyExamples(running); err != nil {
			return err
		}
		if err := office.fillHistory(running); err != nil {
			return fmt.Errorf("upload the past year: %w", err)
		}
		if err := office.fillShops(running); err != nil {
			return fmt.Errorf("upload the past weeks' trade: %w", err)
		}
		if err := office.tidy(running); err != nil {
			return fmt.Errorf("settle the past: %w", err)
		}
		fmt.Fprintf(out, welcome, d.url, d.tillURL, d.adminToken)
		return d.play(running, counter)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

// play runs the devices side by side, until one of them fails.
func (d *demo) play(ctx context.Context, counter net.Listener) error {
	engine, engineErr := d.newDevice("engine", "", flaky, eagerBackoff)
	defer engine.close()
	till, tillErr := d.newDevice(tillName, shop, flaky, eagerBackoff)
	defer till.close()
	van, vanErr := d.newDevice("van", "", sound, patientBackoff)
	defer van.close()
	idleTill, idleTillErr := d.newDevice("till-2", otherShop, sound, eagerBackoff)
	defer idleTill.close()
	tablet, tabletErr := d.newDevice("inspector", shop, sound, eagerBackoff)
	defer tablet.close()
	if err := errors.Join(engineErr, tillErr, vanErr, idleTillErr, tabletErr); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return engine.uploader.Run(ctx) })
	group.Go(func() error { return d.routineRuns(ctx, engine) })
	group.Go(func() error { return d.runaway(ctx, engine) })
	group.Go(func() error { return d.deliveries(ctx, van) })
	group.Go(func() error { return till.uploader.Run(ctx) })
	group.Go(func() error { return d.trade(ctx, till) })
	group.Go(func() error { return d.followStuckReceipt(ctx, till) })
	group.Go(func() error { return idleTill.uploader.Run(ctx) })
	group.Go(func() error { return d.inspect(ctx, tablet) })
	group.Go(func() error { return d.keepTidy(ctx) })
	group.Go(func() error {
		return serve(ctx, counter, syncpage.New(till.box, syncpage.Options{Wake: till.uploader.Wake}))
	})
	return group.Wait()
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func urlOf(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// pause lets some of the story's time pass.
func (d *demo) pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length / time.Duration(d.speed)):
		return nil
	}
}

// await returns once something is so. The demo announces only what it has seen.
func (d *demo) await(ctx context.Context, isSo func() (bool, error)) error {
	for {
		if so, err := isSo(); so || err != nil {
			return err
		}
		if err := d.pause(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
}
