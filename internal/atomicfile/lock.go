package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	lockTimeout      = 30 * time.Second
	lockPollInterval = 10 * time.Millisecond
)

var errLocked = errors.New("another process has locked it")

// lockDirectory creates directory if necessary, and waits for its lock. The operating system releases the lock when the
// process ends.
func (t *transaction) lockDirectory(ctx context.Context, directory string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockTimeout, fmt.Errorf("%w for %v", errLocked, lockTimeout))
	defer cancel()
	for {
		if err := t.createDirectory(directory); err != nil {
			return nil, err
		}
		switch unlock, err := tryLock(directory); {
		case err == nil:
			return unlock, nil
		case !errors.Is(err, errLocked):
			return func() {}, nil // some file systems have no locks
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lockPollInterval):
		}
	}
}
