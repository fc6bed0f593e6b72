package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/counterfoil/counterfoil/outbox"
)

// uplink is the service that an outbox uploads to.
type uplink struct {
	remote
	tokenFile  string
	allowHTTP  bool
	deviceName string
	noReports  bool
}

// addTokenFlags adds the flags that say who is signed in.
func (l *uplink) addTokenFlags(cmd *cobra.Command) {
	l.remote.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&l.tokenFile, "token-file", "", "a `file` that holds the token; it is read again, so a new token needs no restart")
	flags.BoolVar(&l.allowHTTP, "allow-http", false, "allow plain HTTP to a host other than this one")
	cmd.MarkFlagsMutuallyExclusive("token", "token-file")
}

func (l *uplink) addFlags(cmd *cobra.Command) {
	l.addTokenFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&l.deviceName, "device-name", "", "this device's `name` on the service's list of devices, such as till-2")
	flags.BoolVar(&l.noReports, "no-reports", false, "do not tell the service how many rows are pending or stuck")
}

// resolve fills in what the flags left out, from the token's file and the environment.
func (l *uplink) resolve() error {
	if err := l.resolveIfGiven(); err != nil {
		return err
	}
	return l.remote.resolve()
}

// resolveIfGiven is resolve for a command that also works with no address and no token.
func (l *uplink) resolveIfGiven() (err error) {
	if l.tokenFile != "" {
		if l.token, err = outbox.TokenFile(l.tokenFile).Load(context.Background()); err != nil {
			return usageError(fmt.Errorf("--token-file: %w", err))
		}
	}
	_ = l.remote.resolve() // It fills in both before it complains that one is missing.
	return nil
}

// tokens reads the token's file at every request, and renews a paired device's token in it.
func (l *uplink) tokens() outbox.TokenSource {
	if l.tokenFile == "" {
		return outbox.StaticToken(l.token)
	}
	return outbox.StoredToken(outbox.UploaderOptions{URL: l.url, AllowHTTP: l.allowHTTP}, outbox.TokenFile(l.tokenFile))
}

// tokenAdvice says how to give a running command a new token.
func (l *uplink) tokenAdvice() string {
	if l.tokenFile == "" {
		return "Have this program restarted with a new token. With --token-file, later ones need no restart."
	}
	return fmt.Sprintf("Have a new token put in the file %s, as pairing the device again does. It is picked up without a restart.", l.tokenFile)
}

func (l *uplink) options() outbox.UploaderOptions {
	return outbox.UploaderOptions{
		URL: l.url, Token: l.tokens(), AllowHTTP: l.allowHTTP,
		DeviceName: l.deviceName, App: "counterfoil/" + version, NoReports: l.noReports,
		Poll: time.Second, // Rows come from other processes.
	}
}

func (l *uplink) uploader(box *outbox.Outbox, onProgress func(outbox.Report)) (*outbox.Uploader, error) {
	opts := l.options()
	opts.OnProgress = onProgress
	uploader, err := outbox.NewUploader(box, opts)
	if err != nil {
		return nil, usageError(adviseOnHTTP(err))
	}
	return uploader, nil
}

func adviseOnHTTP(err error) error {
	if errors.Is(err, outbox.ErrPlainHTTP) {
		return fmt.Errorf("%w; use https, or give --allow-http", err)
	}
	return err
}
