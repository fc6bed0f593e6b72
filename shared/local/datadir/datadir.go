// Package datadir knows what the data folder of `counterfoil serve` holds.
package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
