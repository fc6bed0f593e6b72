package export

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	partPattern      = ".export-*.part" // Query engines skip a name that begins with a dot.
	incompleteSuffix = ".incomplete"
)

// ToFile lets write fill a hidden file beside path, which gets its name only
// once it is whole and on disk. After a failure, what was at path is unchanged.
// If write returns errIncomplete, its file is kept with ".incomplete" after the name, until a write succeeds.
func ToFile(path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return toDevice(path, write)
	}
	mode := os.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), strings.Replace(partPattern, "*", rand.Text(), 1)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write in the folder of %q: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }() // It is gone already if it was renamed.
	writeErr := write(file)
	if err := errors.Join(file.Sync(), file.Close()); err != nil || writeErr != nil && !errors.Is(writeErr, errIncomplete) {
		return errors.Join(writeErr, err)
	}
	if writeErr != nil {
		path += incompleteSuffix
		return cmp.Or(os.Rename(file.Name(), path), fmt.Errorf("%w; the rest is in %q", writeErr, path))
	}
	if err := removeIfThere(path + incompleteSuffix); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// toDevice writes to a pipe or a device, which a rename would replace.
func toDevice(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
