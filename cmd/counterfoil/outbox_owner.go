package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/counterfoil/counterfoil/outbox"
)

// owner is whose a command's token is. The zero value opens any file, and makes
// a new one for the first to sign in.
type owner struct {
	tag string // Empty if the token names nobody.
	// adds is true for a command that queues rows, and so must refuse another owner's file.
	adds bool
}

// ownerForSync reads the owner from the token, if that can be done offline.
// Otherwise the uploader asks the service before a row leaves.
func (l *uplink) ownerForSync() owner {
	tag, _ := outbox.OwnerOfToken(l.token)
	return owner{tag: tag}
}

// ownerForAdding finds out whose rows are about to be queued. It asks the
// service about an issuer's token. No token gives no owner.
func (l *uplink) ownerForAdding(ctx context.Context) (owner, error) {
	tag, err := outbox.OwnerOfToken(l.token)
	if err == nil || l.token == "" {
		return owner{tag, true}, nil
	}
	if !errors.Is(err, outbox.ErrIssuerToken) {
		return owner{}, fmt.Errorf("%w; nothing was queued, since the rows could reach the wrong account", err)
	}
	if l.url == "" {
		return owner{}, usageError(fmt.Errorf("%w: give --url or set COUNTERFOIL_URL; nothing was queued", err))
	}
	if tag, err = outbox.AskOwner(ctx, l.options()); err != nil {
		return owner{}, fmt.Errorf("%w; nothing was queued, since the rows could reach the wrong account", adviseOnHTTP(err))
	}
	return owner{tag, true}, nil
}
