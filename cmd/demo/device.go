package main

import (
	"path/filepath"
	"time"

	"github.com/counterfoil/counterfoil/outbox"
	"github.com/counterfoil/counterfoil/outbox/policy"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

var (
	// eagerBackoff is shorter than a real device's, so that nobody waits minutes for a retry.
	eagerBackoff = []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}
	// patientBackoff leaves rows that have failed twice until the scene sends them.
	patientBackoff = []time.Duration{100 * time.Millisecond, 1000 * time.Hour}
)

// device is a real outbox and its uploader.
type device struct {
	box      *outbox.Outbox
	uploader *outbox.Uploader
	link     *link
}

// newDevice returns a device that can be closed, also with an error.
func (d *demo) newDevice(name, branch string, quality quality, backoff []time.Duration) (*device, error) {
	v := &device{link: &link{quality: quality}}
	token, err := d.token(auth.Principal{Subject: name, Account: grocer, Branch: branch})
	if err != nil {
		return v, err
	}
	limits := policy.Default()
	limits.Linger = 0 // Each event goes at once, so that the console can be seen to follow a run.
	limits.Backoff = nil
	for _, wait := range backoff {
		limits.Backoff = append(limits.Backoff, wait/time.Duration(d.speed))
	}
	if v.box, err = outbox.Open(filepath.Join(d.dir, name+".db"), outbox.Options{Owner: outbox.Owner(grocer, branch), Limits: limits}); err != nil {
		return v, err
	}
	v.uploader, err = outbox.NewUploader(v.box, outbox.UploaderOptions{
		URL: d.url, Token: outbox.StaticToken(token), Transport: v.link, AllowHTTP: true, DeviceName: name, App: "demo/1.0",
	})
	return v, err
}

func (v *device) close() {
	if v.box != nil {
		v.box.Close()
	}
}
