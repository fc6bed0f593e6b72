package queue

import "strings"

// IsOwner reports whether text has the form of a file's owner.
func IsOwner(text string) bool {
	const digits = 32
	return len(text) == digits && strings.Trim(text, "0123456789abcdef") == ""
}

// Claim sets the file's owner if it has none, and returns the one that it then has.
func (db *File) Claim(owner string) (string, error) {
	if held, err := db.Owner(); err != nil || held != "" {
		return held, err
	}
	if err := db.Exec(`UPDATE file SET owner = ? WHERE owner = ''`, owner); err != nil {
		return "", err
	}
	return db.Owner()
}

// Owner returns the file's owner, or "" if it has none.
func (db *File) Owner() (owner string, err error) {
	_, err = db.First(`SELECT owner FROM file NOT INDEXED`, nil, &owner)
	return owner, err
}
