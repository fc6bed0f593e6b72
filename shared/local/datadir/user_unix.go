//go:build unix

package datadir

import "golang.org/x/sys/unix"

func ownerOf(path string) (user int, known bool) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return int(stat.Uid), err == nil
}
