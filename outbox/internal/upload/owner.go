package upload

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/counterfoil/counterfoil/outbox/internal/client"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// identify returns the file's owner, and first learns it from the service if
// there is none. If that fails, the owner is "" and the exchange says why.
func (p *Pass) identify(ctx context.Context) (owner string, failed client.Exchange, err error) {
	owner, err = queue.Get(ctx, p.Queue, (*queue.DB).Owner)
	if err != nil || owner != "" {
		return owner, client.Exchange{}, err
	}
	if owner, failed = WhoAmI(ctx, p.Client); owner == "" {
		return "", failed, interrupted(ctx, failed)
	}
	err = p.Queue.Write(ctx, func(db *queue.DB) (err error) {
		owner, err = db.Claim(owner)
		return err
	})
	if err != nil {
		err = fmt.Errorf("record the file's owner: %w", err)
	}
	return owner, client.Exchange{}, err
}

// WhoAmI returns the token's owner or, if the service did not name one, an
// exchange that can stand for any request's. That one never acknowledges a row.
func WhoAmI(ctx context.Context, c *client.Client) (owner string, failed client.Exchange) {
	ex := c.Call(ctx, client.Request{Method: http.MethodGet, Path: wire.WhoAmIPath})
	var identity wire.Identity
	if ex.Status == http.StatusOK && json.Unmarshal(ex.Body, &identity) == nil && queue.IsOwner(identity.Owner) {
		return identity.Owner, client.Exchange{}
	}
	if _, err := wire.ParseAck(ex.Body); err == nil {
		ex.Body = nil
	}
	return "", ex
}
