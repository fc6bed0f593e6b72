package httpapi

import (
	"io"
	"net/http"

	"github.com/counterfoil/counterfoil/shared/request/apierr"
	"github.com/counterfoil/counterfoil/shared/request/decode"
	"github.com/counterfoil/counterfoil/shared/wire"
)

// maxPairBytes bounds the one body that anybody may send. It is small enough to need no place in the budget of bodies.
const maxPairBytes = 4 << 10

func (c *call) makePairingCode() (reply, error) {
	fields, err := c.textFields("name")
	if err != nil {
		return reply{}, err
	}
	return okIf(c.Access.NewCode(c.ctx(), c.who, fields[0]))
}

func (c *call) pairDevice() (_ reply, err error) {
	if c.body, err = io.ReadAll(io.LimitReader(c.r.Body, maxPairBytes+1)); err != nil {
		return reply{}, apierr.New(http.StatusRequestTimeout, wire.CodeTimeout, "the body was cut off (%v); try again", err)
	}
	if len(c.body) > maxPairBytes {
		return reply{}, apierr.TooLarge("the body is over %d bytes", maxPairBytes)
	}
	fields, err := c.textFields("code", "deviceId")
	if err != nil {
		return reply{}, err
	}
	return okIf(c.Access.Pair(c.ctx(), wire.PairRequest{Code: fields[0], DeviceID: fields[1]}))
}

// renewToken renews the token as it is, whatever account or branch the request names.
func (c *call) renewToken() (reply, error) { return okIf(c.Access.Renew(c.ctx(), c.who)) }

func (c *call) listBlocks() (reply, error) { return okIf(c.Access.List(c.ctx(), c.who.Account)) }

func (c *call) addBlock() (reply, error) {
	sub, reason, err := c.blockFields()
	if err == nil {
		err = c.Access.Block(c.ctx(), c.who, sub, reason)
	}
	return reply{status: http.StatusNoContent}, err
}

func (c *call) liftBlock() (reply, error) {
	sub, _, err := c.blockFields()
	if err == nil {
		err = c.Access.Lift(c.ctx(), c.who, sub)
	}
	return reply{status: http.StatusNoContent}, err
}

// blockFields refuses a sub that is empty or misspelled, since no sub at all means the whole account.
func (c *call) blockFields() (sub, reason string, err error) {
	fields, err := c.textFields("sub", "reason")
	if err != nil {
		return "", "", err
	}
	object, err := decode.Object(c.body)
	for key := range object.Members() {
		switch name := string(key.Unquoted()); {
		case name == "sub" && fields[0] == "":
			err = apierr.BadRequest("sub is empty; give one, or leave it out to mean the whole account")
		case name != "sub" && name != "reason":
			err = apierr.BadRequest("the body takes sub and reason, and not %.100q; an account is named with ?account=", name)
		}
	}
	return fields[0], fields[1], err
}
