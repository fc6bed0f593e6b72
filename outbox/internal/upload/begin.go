package upload

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/counterfoil/counterfoil/outbox/internal/machine"
	"github.com/counterfoil/counterfoil/outbox/internal/queue"
)

const (
	// tokenCheckEvery is how often a refused queue looks for a new token.
	tokenCheckEvery = 30 * time.Second
	// maxTokenWakes bounds the waits that new tokens cut short. Some sources
	// mint one at every call, and each would cost a refused upload.
	maxTokenWakes = 3
)

// begin tells the machine what has happened since the last pass: new rows and new settings.
func (p *Pass) begin(ctx context.Context) error {
	token, err := p.newToken(ctx)
	if err != nil {
		return err
	}
	return p.Queue.Adjust(ctx, p.Rules, func(db *queue.DB, m *queue.Memory) error {
		newest, err := db.NewestKey()
		if err != nil {
			return err
		}
		if m.Hold != nil && m.Address != "" && m.Address != hashSetting(p.Client.Base) {
			m.Address = ""
			m.Force(newest)
		} else if awaitsToken(m) && token != "" && m.Token != hashSetting(token) {
			m.TokenWakes++
			m.Wake(newest)
		}
		arrivals, err := db.Arrivals(m)
		if err != nil {
			return err
		}
		m.Admit(p.now(), arrivals, newest)
		return nil
	})
}

// wake makes every row due, and hands the newest key to [machine.Machine.Wake] or Force.
func (p *Pass) wake(ctx context.Context, how func(m *machine.Machine, newest int64)) error {
	return p.Queue.Write(ctx, func(db *queue.DB) error {
		if err := db.MakeAllDue(); err != nil {
			return err
		}
		return db.Wake(p.Rules, how)
	})
}

// awaitsToken reports whether a new token would end the hold's wait.
func awaitsToken(m *queue.Memory) bool {
	return m.Hold != nil && m.Hold.Refused && !m.Hold.Woken && m.TokenWakes < maxTokenWakes
}

// newToken returns today's token if it is time to look at it, and otherwise "".
// If that is the one that got a 401, the source is told again: it may have been
// unable to refresh then, and nothing else would tell it to.
func (p *Pass) newToken(ctx context.Context) (string, error) {
	m, err := p.recall(ctx)
	if err != nil || !awaitsToken(m) || p.tokenCheck.left(p.Queue.Now()) > 0 {
		return "", err
	}
	p.tokenCheck = newTimer(p.Queue.Now(), tokenCheckEvery)
	token, err := p.Client.Token(ctx, "")
	if err == nil && m.Hold.Status == http.StatusUnauthorized && hashSetting(token) == m.Token {
		token, err = p.Client.Token(ctx, token)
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

// timer is a wait by a clock that may jump.
type timer struct{ from, until time.Time }

func newTimer(now time.Time, wait time.Duration) timer { return timer{now, now.Add(wait)} }

// left is zero once the clock has gone back past the start: waiting for it to
// catch up could take years.
func (t timer) left(now time.Time) time.Duration {
	if now.Before(t.from) {
		return 0
	}
	return max(0, t.until.Sub(now))
}
