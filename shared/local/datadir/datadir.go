// Package datadir knows what the data folder of `counterfoil serve` holds.
package datadir

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/request/auth"
)

// Dir is the path of a data folder.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// TablePath is the SQLite file.
func (d Dir) TablePath() string { return d.path("counterfoil.db") }

// ArchivePath is the folder of archive objects.
func (d Dir) ArchivePath() string { return d.path("archive") }

// RulesPath is the optional file of review rules.
func (d Dir) RulesPath() string { return d.path("rules.json") }

// Check fails unless a service has run in the folder, so that a mistyped path
// is not taken for a service with nothing in it.
func (d Dir) Check() error {
	_, err := os.Stat(d.TablePath())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist: --data must name the folder that `counterfoil serve` was given", d.TablePath())
	}
	return err
}

// readText reads a file that a person may have saved, with a byte order mark or not.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return bytes.TrimSpace(data), err
}

// Rules returns the text of the review rules, or that of the defaults if there is no such file.
func (d Dir) Rules() ([]byte, error) {
	text, err := readText(d.RulesPath())
	if errors.Is(err, fs.ErrNotExist) {
		return []byte("{}"), nil
	}
	return text, err
}

// Secret returns the secret that MakeSecret kept.
func (d Dir) Secret() (string, error) {
	secret, err := readText(d.path("secret"))
	if err == nil && len(secret) < auth.MinSecretBytes {
		err = fmt.Errorf("%s holds %d bytes, and a secret needs %d or more", d.path("secret"), len(secret), auth.MinSecretBytes)
	}
	return string(secret), err
}

// MakeSecret keeps a random secret, unless the folder has one, and returns the one kept.
func (d Dir) MakeSecret() (string, error) {
	if secret, err := d.Secret(); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	err := embedded.CreateFile(d.path("secret"), []byte(rand.Text()+rand.Text()+"\n"))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("keep a new secret: %w", err)
	}
	return d.Secret()
}
