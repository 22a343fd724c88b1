//go:build unix

package storage

import "syscall"

// The system's error codes, by what they mean for a store.
var (
	noRoomCodes   = []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	noLocksCodes  = []syscall.Errno{syscall.ENOLCK, syscall.ENOSYS, syscall.ENOTSUP, syscall.EOPNOTSUPP}
	readOnlyCodes = []syscall.Errno{syscall.EROFS}
	// inUseCodes is empty, because a file that is open can still be opened, replaced and removed.
	inUseCodes []syscall.Errno
)
