package embedded

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// unfinished stands between a file's name and the random end of its temporary name.
const unfinished = ".unfinished-"

// WriteFile replaces a private file, durably and in one step. One that already
// holds data is left alone, so that this needs no room on a full disk.
func WriteFile(path string, data []byte) error {
	if held, err := os.ReadFile(path); err == nil && bytes.Equal(held, data) {
		return SyncFolder(filepath.Dir(path))
	}
	return publish(path, writing(data), os.Rename)
}

// StreamFile replaces a private file with what write gives, durably and in one step.
func StreamFile(path string, write func(io.Writer) error) error {
	return publish(path, write, os.Rename)
}

// CreateFile is WriteFile, but fails with fs.ErrExist if the file is there.
func CreateFile(path string, data []byte) error { return publish(path, writing(data), os.Link) }

// IsUnfinished reports whether a file's name is that of a write which is under way, or was cut off.
func IsUnfinished(name string) bool { return strings.Contains(name, unfinished) }

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func publish(path string, write func(io.Writer) error, place func(from, to string) error) error {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path+unfinished+rand.Text()[:8], os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = place(file.Name(), path)
	}
	_ = os.Remove(file.Name()) // A rename has taken it already.
	if err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// finalName gives the name that a file has, or would have had once finished.
func finalName(name string) string {
	final, _, _ := strings.Cut(name, unfinished)
	return final
}

// MakeFolder is os.MkdirAll, but a power cut cannot undo it.
func MakeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return err
	}
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder makes the names in a folder survive a power cut.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // It cannot sync a folder.
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
