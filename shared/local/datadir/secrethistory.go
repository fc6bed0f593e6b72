package datadir

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/store"
)

const secretsVersion = 1

// standing is what a secret is good for.
type standing string

const (
	signs     standing = "signs"     // It signs new tokens. One secret does.
	trusted   standing = "trusted"   // It signed earlier, and its tokens are still taken.
	replaced  standing = "replaced"  // A setting took its place. It is trusted again only as the previous secret.
	withdrawn standing = "withdrawn" // It is never trusted again.
)

// knownSecret is a secret that the folder's server has had.
type knownSecret struct {
	Hash     string   `json:"sha256"`
	Standing standing `json:"standing"`
	// Value is kept only for one that the folder made, and only while it is in use.
	Value string `json:"value,omitempty"`
}

// secretHistory is all of them, oldest first.
type secretHistory struct {
	Version int            `json:"version"`
	Secrets []*knownSecret `json:"secrets"`
}

func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (k *knownSecret) end(as standing) { k.Standing, k.Value = as, "" }

func (h *secretHistory) first(fits func(*knownSecret) bool) *knownSecret {
	if i := slices.IndexFunc(h.Secrets, fits); i >= 0 {
		return h.Secrets[i]
	}
	return nil
}

func (h *secretHistory) find(hash string) *knownSecret {
	return h.first(func(k *knownSecret) bool { return k.Hash == hash })
}

func (h *secretHistory) signer() *knownSecret {
	return h.first(func(k *knownSecret) bool { return k.Standing == signs })
}

func (d Dir) historyPath() string { return d.path("secrets.json") }

func (d Dir) readHistory() (*secretHistory, error) {
	text, err := readText(d.historyPath())
	if err != nil {
		return nil, err
	}
	h := &secretHistory{}
	switch err = json.Unmarshal(text, h); {
	case h.Version > secretsVersion:
		err = fmt.Errorf("%w: it has format %d, and this version reads up to %d", store.ErrNewerFormat, h.Version, secretsVersion)
	case err != nil || h.Version < 1 || slices.Contains(h.Secrets, nil): // The decoder's error could quote a secret.
		err = fmt.Errorf("%w; put back a copy, or delete it, which forgets the withdrawn secrets", store.ErrDamaged)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", d.historyPath(), err)
	}
	return h, nil
}

// history begins one from the folder's own secret, if there is none yet.
func (d Dir) history() (*secretHistory, error) {
	h, err := d.readHistory()
	if !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	h = &secretHistory{Version: secretsVersion}
	own, err := d.ownSecret()
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	h.Secrets = []*knownSecret{{hashOf(own), signs, own}}
	return h, err
}

// changeHistory reads, changes and saves the history. One process does so at a time,
// since a start that saved what it had read before a withdrawal would undo that.
func (d Dir) changeHistory(change func(*secretHistory) error) error {
	lock := embedded.Lock(d.historyPath())
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the folder's secrets: %w", err)
	}
	h, err := d.history()
	if err == nil {
		err = change(h)
	}
	if err == nil {
		err = d.saveHistory(h)
	}
	return errors.Join(err, lock.Unlock())
}

// saveHistory also puts the secret that signs in its own file, if the folder made it.
func (d Dir) saveHistory(h *secretHistory) error {
	text, _ := json.MarshalIndent(h, "", "  ") // Numbers and strings always encode.
	err := embedded.WriteFile(d.historyPath(), append(text, '\n'))
	if signer := h.signer(); err == nil && signer != nil && signer.Value != "" {
		err = embedded.WriteFile(d.secretPath(), []byte(signer.Value+"\n"))
	}
	if err != nil {
		return fmt.Errorf("keep the folder's secrets: %w", err)
	}
	return nil
}
