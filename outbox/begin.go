package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
)

const (
	// tokenCheckEvery is how often a refused queue looks for a new token.
	tokenCheckEvery = 30 * time.Second
	// maxTokenWakes bounds the waits that new tokens cut short. Some sources
	// mint one at every call, and each would cost a refused upload.
	maxTokenWakes = 3
)

// begin tells the machine what has happened since the last pass: new rows and new settings.
func (p *pass) begin(ctx context.Context) error {
	token, err := p.newToken(ctx)
	if err != nil {
		return err
	}
	return p.box.adjust(ctx, p.rules, func(db *database, m *memory) error {
		newest, err := db.newestKey()
		if err != nil {
			return err
		}
		if m.Hold != nil && m.Address != "" && m.Address != hashSetting(p.client.Base) {
			m.Address = ""
			m.Force(newest)
		} else if m.awaitsToken() && token != "" && m.Token != hashSetting(token) {
			m.TokenWakes++
			m.Wake(newest)
		}
		arrivals, err := db.arrivals(m)
		if err != nil {
			return err
		}
		m.Admit(p.now(), arrivals, newest)
		return nil
	})
}

// wake makes every row due, and hands the newest key to [machine.Machine.Wake] or Force.
func (p *pass) wake(ctx context.Context, how func(m *machine.Machine, newest int64)) error {
	return p.box.write(ctx, func(db *database) error {
		err := db.Move(`due_at = ?1`, `INDEXED BY set_aside WHERE `+isWaiting+` AND due_at IS NOT NULL AND due_at > ?1`, p.now())
		if err != nil {
			return err
		}
		return db.wake(p.rules, how)
	})
}

func (db *database) wake(rules machine.Rules, how func(m *machine.Machine, newest int64)) error {
	return db.remember(rules, func(m *memory) error {
		newest, err := db.newestKey()
		how(&m.Machine, newest)
		return err
	})
}

// awaitsToken reports whether a new token would end the hold's wait.
func (m *memory) awaitsToken() bool {
	return m.Hold != nil && m.Hold.Refused && !m.Hold.Woken && m.TokenWakes < maxTokenWakes
}

// newToken returns today's token if it is time to look at it, and otherwise "".
// If that is the one that got a 401, the source is told again: it may have been
// unable to refresh then, and nothing else would tell it to.
func (p *pass) newToken(ctx context.Context) (string, error) {
	m, err := p.box.recall(ctx, p.rules)
	if err != nil || !m.awaitsToken() || p.tokenCheck.left(p.box.now()) > 0 {
		return "", err
	}
	p.tokenCheck = newTimer(p.box.now(), tokenCheckEvery)
	token, err := p.client.Token(ctx, "")
	if err == nil && m.Hold.Status == http.StatusUnauthorized && hashSetting(token) == m.Token {
		token, err = p.client.Token(ctx, token)
	}
	if err != nil {
		return "", ctx.Err() // With no token to compare, the rows stay visibly stuck.
	}
	return token, nil
}

// hashSetting lets the file tell tokens, or addresses, apart without holding one.
func hashSetting(setting string) string {
	sum := sha256.Sum256([]byte(setting))
	return hex.EncodeToString(sum[:8])
}
