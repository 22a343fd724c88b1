// Package filelock takes the system's advisory lock on an open file. It is the lock that bbolt takes, so a
// shared one keeps bbolt's writers out. The system drops the locks of a process that dies.
package filelock

import "errors"

// ErrLocked means that another handle has a lock that conflicts.
var ErrLocked = errors.New("the file is locked")

// Kind says whom a lock keeps out.
type Kind int

const (
	// Shared keeps out exclusive locks. NFS grants it only on a file that is open for reading.
	Shared Kind = iota
	// Exclusive keeps out all other locks. NFS grants it only on a file that is open for writing.
	Exclusive
)
