//go:build unix

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// tryLock locks the directory itself, so that there is no lock file. It also returns errLocked if the previous holder has
// removed the directory in a rollback.
func tryLock(directory string) (unlock func(), err error) {
	handle, err := os.Open(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errLocked
	} else if err != nil {
		return nil, err
	}
	unlock = func() { _ = handle.Close() }
	err = syscall.Flock(int(handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	opened, _ := handle.Stat()
	current, _ := os.Stat(directory)
	if errors.Is(err, syscall.EWOULDBLOCK) || !os.SameFile(opened, current) {
		err = errLocked
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
