package storage

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// The system's error codes, by what they mean for a store.
var (
	noRoomCodes = []syscall.Errno{
		windows.ERROR_DISK_FULL,
		windows.ERROR_HANDLE_DISK_FULL,
		windows.ERROR_DISK_QUOTA_EXCEEDED,
		windows.ERROR_FILE_TOO_LARGE,
	}
	noLocksCodes  = []syscall.Errno{windows.ERROR_NOT_SUPPORTED, windows.ERROR_INVALID_FUNCTION}
	readOnlyCodes = []syscall.Errno{windows.ERROR_WRITE_PROTECT}
	// inUseCodes refuse a file that another process has open, or is replacing or removing.
	inUseCodes = []syscall.Errno{
		windows.ERROR_SHARING_VIOLATION,
		windows.ERROR_ACCESS_DENIED,
		windows.ERROR_DELETE_PENDING,
	}
)
