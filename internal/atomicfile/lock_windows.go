package atomicfile

import (
	"errors"
	"path/filepath"
	"syscall"
)

// The package syscall lacks these constants of the Windows API.
const (
	fileFlagDeleteOnClose               = 0x04000000
	errorSharingViolation syscall.Errno = 32
)

// tryLock opens a file in directory without sharing, since Windows cannot lock a directory. Windows deletes the file with
// its handle.
func tryLock(directory string) (unlock func(), err error) {
	path, err := syscall.UTF16PtrFromString(filepath.Join(directory, temporaryPrefix+"lock"))
	if err != nil {
		return nil, err
	}
	handle, err := syscall.CreateFile(path, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, fileFlagDeleteOnClose, 0)
	if errors.Is(err, errorSharingViolation) {
		return nil, errLocked
	} else if err != nil {
		return nil, err
	}
	return func() { _ = syscall.CloseHandle(handle) }, nil
}
