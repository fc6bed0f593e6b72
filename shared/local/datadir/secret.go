package datadir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

func (d Dir) secretPath() string { return d.path("secret") }

func newSecret() string { return rand.Text() + rand.Text() }

func (d Dir) ownSecret() (string, error) {
	secret, err := readText(d.secretPath())
	if err == nil && len(secret) < auth.MinSecretBytes {
		err = fmt.Errorf("%s holds %d bytes, and a secret needs %d or more", d.secretPath(), len(secret), auth.MinSecretBytes)
	}
	return string(secret), err
}

// makeSecret keeps a random secret, unless the folder has one, and returns the one kept.
func (d Dir) makeSecret() (string, error) {
	if secret, err := d.ownSecret(); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	err := embedded.CreateFile(d.secretPath(), []byte(newSecret()+"\n"))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("keep a new secret: %w", err)
	}
	return d.ownSecret()
}

// Secret returns the folder's own secret, if that is what its server signs with.
func (d Dir) Secret() (string, error) {
	secret, err := d.ownSecret()
	h, historyErr := d.history()
	if err = cmp.Or(err, historyErr); err != nil {
		return "", err
	}
	if known := h.find(hashOf(secret)); known != nil && known.Standing != signs {
		return "", fmt.Errorf("the server of %s no longer signs with the folder's secret; set COUNTERFOIL_JWT_SECRET as it has it", d)
	}
	return secret, nil
}

// GivenSecrets are those that a server's settings name. Either may be empty.
type GivenSecrets struct{ Current, Previous string }

// AdoptSecrets notes the secrets that a server starts with, and refuses settings that
// would bring an earlier one back. It returns what lists the trusted secrets, the one
// that signs first. That follows a rotation at once, with no restart.
func (d Dir) AdoptSecrets(given GivenSecrets) (list func() ([]string, error), err error) {
	err = d.changeHistory(func(h *secretHistory) (err error) {
		current := &knownSecret{Hash: hashOf(given.Current), Standing: signs}
		if given.Current == "" {
			if current.Value, err = d.makeSecret(); err != nil {
				return err
			}
			current.Hash = hashOf(current.Value)
		}
		if err := d.refuseEarlier(h, current.Hash, given); err != nil {
			return err
		}
		h.adopt(current, given.Previous)
		return nil
	})
	return (&secretWatch{dir: d, given: given}).list, err
}

func (d Dir) refuseEarlier(h *secretHistory, currentHash string, given GivenSecrets) error {
	if previous := h.find(hashOf(given.Previous)); previous != nil && previous.Standing == withdrawn {
		return errors.New("COUNTERFOIL_JWT_PREVIOUS_SECRET is a secret that was withdrawn, and is never trusted again; unset it")
	}
	rotate := fmt.Sprintf("run `counterfoil secret rotate --data %s`", d)
	switch known := h.find(currentHash); {
	case known == nil || known.Standing == signs:
		return nil
	case given.Current == "":
		return fmt.Errorf("%s holds an earlier secret, which this start would bring back; set COUNTERFOIL_JWT_SECRET as at the last start, or %s for a new one", d.secretPath(), rotate)
	case known.Standing == withdrawn:
		return errors.New("COUNTERFOIL_JWT_SECRET is a secret that was withdrawn, and is never trusted again; set the newest or a new one, or unset it to use the one from `counterfoil secret rotate`")
	default:
		return errors.New("COUNTERFOIL_JWT_SECRET is an earlier secret, which this start would bring back; set the newest or a new one, " +
			"or unset it to use the one from `counterfoil secret rotate`. To keep its tokens working, put it in COUNTERFOIL_JWT_PREVIOUS_SECRET")
	}
}

// adopt makes current the secret that signs, and previous, unless it is empty, a trusted one.
func (h *secretHistory) adopt(current *knownSecret, previous string) {
	isNew := h.find(current.Hash) == nil
	for _, k := range h.Secrets {
		switch {
		case k.Hash == current.Hash || k.Standing == withdrawn:
		case k.Hash == hashOf(previous) && (isNew || k.Standing == replaced):
			k.end(trusted)
		case k.Hash == hashOf(previous):
		case k.Standing == trusted && k.Value == "": // It was the previous secret, and the setting is gone.
			k.end(withdrawn)
		case isNew:
			k.end(replaced)
		}
	}
	if previous != "" && hashOf(previous) != current.Hash && h.find(hashOf(previous)) == nil {
		h.Secrets = append(h.Secrets, &knownSecret{Hash: hashOf(previous), Standing: trusted})
	}
	if isNew {
		h.Secrets = append(h.Secrets, current)
	}
}

// secretWatch reads the history again whenever its file has changed.
type secretWatch struct {
	dir   Dir
	given GivenSecrets

	mu      sync.Mutex
	file    fs.FileInfo
	secrets []string
}

func (w *secretWatch) list() ([]string, error) {
	file, err := os.Stat(w.dir.historyPath())
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file != nil && os.SameFile(w.file, file) && w.file.ModTime().Equal(file.ModTime()) && w.file.Size() == file.Size() {
		return w.secrets, nil
	}
	h, err := w.dir.readHistory()
	if err != nil {
		return nil, err
	}
	given := map[string]string{hashOf(w.given.Current): w.given.Current, hashOf(w.given.Previous): w.given.Previous}
	var secrets []string
	for _, k := range h.Secrets {
		switch value := cmp.Or(k.Value, given[k.Hash]); {
		case k.Standing == signs && value == "":
			return nil, errors.New("another start has changed the secret; restart this server with the same settings")
		case k.Standing == signs:
			secrets = slices.Insert(secrets, 0, value)
		case k.Standing == trusted && value != "":
			secrets = append(secrets, value)
		}
	}
	w.file, w.secrets = file, secrets
	return secrets, nil
}
