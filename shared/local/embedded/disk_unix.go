//go:build unix

package embedded

import "golang.org/x/sys/unix"

func diskOf(folder string) (Disk, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(folder, &stat)
	block := uint64(stat.Bsize)                                                              //nolint:gosec // A size is not negative.
	return Disk{FreeBytes: uint64(stat.Bavail) * block, SizeBytes: stat.Blocks * block}, err //nolint:unconvert // It is signed on some systems.
}
