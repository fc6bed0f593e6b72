package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"

	"github.com/counterfoil/counterfoil/shared/local/datadir"
	"github.com/counterfoil/counterfoil/shared/local/embedded"
	"github.com/counterfoil/counterfoil/shared/store"
)

const (
	maxManifestBytes = 64 << 10
	maxWindowBytes   = 128 << 20 // What the zstd command reads by default.
)

var errDamaged = errors.New("it is cut short or damaged")

// checked marks the failures of reading a backup, to tell them from those of writing its files.
type checked struct{ io.Reader }

func (c checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", errDamaged, err)
	}
	return n, err
}

// unpack writes a backup's files into an empty folder. They can be trusted only if it returns nil.
func unpack(ctx context.Context, file io.Reader, into datadir.Dir, progress Progress) (Manifest, error) {
	unpacked, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
	if err != nil {
		return Manifest{}, err
	}
	defer unpacked.Close()
	entries := tar.NewReader(unpacked)
	m, err := readManifest(entries)
	if err != nil {
		return m, err
	}
	count := &counter{stopped: ctx.Err, progress: progress, total: m.Bytes}
	for {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The checksum comes after the last entry.
			if _, err := io.Copy(io.Discard, checked{unpacked}); err != nil {
				return m, err
			}
			if into.Check() != nil {
				return m, fmt.Errorf("%w: it has no table", errDamaged)
			}
			return m, syncFolders(into)
		case err != nil:
			return m, fmt.Errorf("%w: %w", errDamaged, err)
		case header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name):
			return m, fmt.Errorf("%w: its entry %q is not a file of a data folder", errDamaged, header.Name)
		}
		if err := createFile(filepath.Join(string(into), header.Name), io.TeeReader(checked{entries}, count)); err != nil {
			return m, err
		}
	}
}

func readManifest(entries *tar.Reader) (m Manifest, err error) {
	header, err := entries.Next()
	if err == nil && header.Name == manifestName {
		err = json.NewDecoder(io.LimitReader(entries, maxManifestBytes)).Decode(&m)
	}
	switch {
	case m.Version > formatVersion:
		return m, fmt.Errorf("%w: it has format %d, and this version reads up to %d", store.ErrNewerFormat, m.Version, formatVersion)
	case err != nil:
		return m, fmt.Errorf("%w, or `counterfoil backup` did not write it: %w", errDamaged, err)
	case m.Version < 1:
		return m, errors.New("`counterfoil backup` did not write it")
	}
	return m, nil
}

func createFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

func syncFolders(dir datadir.Dir) error {
	return filepath.WalkDir(string(dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return embedded.SyncFolder(path)
	})
}
