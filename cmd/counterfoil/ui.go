package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/syncpage"
)

type uiOptions struct {
	file   outboxFile
	link   uplink
	listen string
	hosts  []string
}

func outboxUICommand() *cobra.Command {
	var o uiOptions
	cmd := &cobra.Command{
		Use:   "ui --db FILE",
		Short: "Serve the sync page, and keep uploading",
		Long: `Serve the sync page: the badge, the stuck rows and the debug screen. It uploads
as 'outbox sync --watch' does, until interrupted.

The page has no sign-in, so anyone who can reach --listen can use it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.file.addFlags(cmd)
	o.link.addFlags(cmd)
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:8081", "the address to listen on; port 0 takes a free one")
	cmd.Flags().StringSliceVar(&o.hosts, "host", nil, "a `name` under which the page may be opened, besides localhost and IP addresses")
	return cmd
}

func (o *uiOptions) run(cmd *cobra.Command) error {
	host, _, err := net.SplitHostPort(o.listen)
	if err != nil {
		return usageError(fmt.Errorf("--listen %q is not a host and a port, such as 127.0.0.1:8081", o.listen))
	}
	for _, name := range o.hosts {
		if name == "" || strings.ContainsAny(name, ":/ ") {
			return usageError(fmt.Errorf("--host %q is not a bare name, such as till-3.example", name))
		}
	}
	if host != "" {
		o.hosts = append(o.hosts, host)
	}
	if err := o.link.resolve(); err != nil {
		return err
	}
	// First, so that a taken port leaves no new file behind.
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	o.file.owner = o.link.ownerForSync()
	return o.file.use(createIfMissing, func(box *outbox.Outbox) error {
		uploader, err := o.link.uploader(box, nil)
		if err != nil {
			return err
		}
		// The page shows any damage that this finds, and offers to salvage the file.
		if err := o.file.checkIfSmall(cmd.Context(), box); err != nil && !errors.Is(err, outbox.ErrDamaged) {
			return err
		}
		announcePage(cmd, listener.Addr().(*net.TCPAddr))
		salvaged := make(chan struct{}, 1)
		page := syncpage.New(box, syncpage.Options{
			Hosts: o.hosts, Wake: uploader.Wake, TokenAdvice: o.link.tokenAdvice(),
			OnSalvage: func() {
				select {
				case salvaged <- struct{}{}:
				default:
				}
			},
		})
		return servePage(cmd.Context(), listener, page, func(ctx context.Context) error { return keepUploading(ctx, cmd, uploader, salvaged) })
	})
}

func announcePage(cmd *cobra.Command, address *net.TCPAddr) {
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The sync page is at http://%s/\n", net.JoinHostPort(host, strconv.Itoa(address.Port)))
	if !address.IP.IsLoopback() {
		warn(cmd, "the page has no sign-in, so anyone who can reach %s can read and discard rows", address)
	}
}

// keepUploading runs the uploader. When that meets damage, it waits for a person
// to salvage the file on the page, and then starts it again.
func keepUploading(ctx context.Context, cmd *cobra.Command, uploader *outbox.Uploader, salvaged <-chan struct{}) error {
	for {
		uploader.Wake()
		err := uploader.Run(ctx)
		if !errors.Is(err, outbox.ErrDamaged) {
			return err
		}
		warn(cmd, "%v; nothing is uploaded until you press Salvage on the page", outbox.ErrDamaged)
		select {
		case <-salvaged:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// servePage stops the page if the uploader fails: a page that stayed up would
// promise uploads that nothing makes.
func servePage(ctx context.Context, listener net.Listener, page http.Handler, upload func(context.Context) error) error {
	server := &http.Server{Handler: page, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Serve(listener) })
	group.Go(func() error { return upload(running) })
	<-running.Done()
	// Not Shutdown, which waits for a browser's spare connections. A decision
	// is one transaction, so one that is cut short changes nothing.
	closeErr := server.Close()
	if err := group.Wait(); ctx.Err() == nil {
		return errors.Join(err, closeErr)
	}
	return closeErr
}
