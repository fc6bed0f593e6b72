package datadir

// ownerOf knows no owner, since on Windows a new file takes its permissions from its folder.
func ownerOf(string) (user int, known bool) { return 0, false }
