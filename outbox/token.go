package outbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TokenSource returns the bearer token to send. refused is empty, or a token
// that the service has answered with 401: return a fresh one if you can, and
// the same one if you cannot. You are then asked again every 30 seconds, while
// rows wait for it, until three new tokens in a row have been refused, and then
// at each probe. An error during an upload counts as one failed attempt.
type TokenSource func(ctx context.Context, refused string) (string, error)

// StaticToken is a source with one token.
func StaticToken(token string) TokenSource {
	return func(context.Context, string) (string, error) { return token, nil }
}

// TokenStore keeps a device's token across restarts.
type TokenStore interface {
	// Load returns an error if there is no token.
	Load(ctx context.Context) (string, error)
	Save(ctx context.Context, token string) error
}

// TokenFile is a [TokenStore] in the file of that name, which only its owner may read.
type TokenFile string

// Load implements [TokenStore]. It also reads a file that a person has saved. Without one, the error is [os.ErrNotExist].
func (f TokenFile) Load(context.Context) (string, error) {
	content, err := os.ReadFile(string(f))
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if token == "" || strings.ContainsAny(token, "\r\n") {
		return "", fmt.Errorf("%q must hold a token on one line, and nothing else", f)
	}
	return token, nil
}

// Save implements [TokenStore]. A power cut leaves the old token or the new one.
func (f TokenFile) Save(_ context.Context, token string) error {
	folder := filepath.Dir(string(f))
	file, err := os.CreateTemp(folder, filepath.Base(string(f))+".*")
	if err != nil {
		return err
	}
	_, err = file.WriteString(token + "\n")
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), string(f))
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if entries, err := os.Open(folder); err == nil {
		_ = errors.Join(entries.Sync(), entries.Close()) // Windows cannot sync a folder.
	}
	return nil
}
