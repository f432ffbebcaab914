// Package atomicfile writes a set of files, all or none. An error, a full disk or a signal leaves the previous state, and
// concurrent updates of one directory run in turn.
package atomicfile

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
)

// File is the path and the content of a file. A new file that starts with #! is executable.
type File struct {
	Path string
	Text []byte
}

// IsCurrent reports whether a regular file with this content exists.
func (f File) IsCurrent() bool {
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(f.Text)) {
		return false
	}
	text, err := os.ReadFile(f.Path)
	return err == nil && bytes.Equal(text, f.Text)
}

// HasContent reports whether a write to path would replace data: it is a regular file that is not empty.
func HasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Change is one update of a directory.
type Change struct {
	Writes []File
	// Removals are files below the directory. A subdirectory that becomes empty is removed too.
	Removals []string
}

// Update locks directory, and applies the change that prepare returns. prepare runs under the lock, so no other update
// invalidates what it reads.
func Update(directory string, prepare func() (Change, error)) error {
	var t transaction
	if err := t.run(directory, prepare); err != nil {
		return err
	}
	// A pipe can block, so it is written without the lock and with the default signal handlers.
	for _, device := range t.devices {
		if err := os.WriteFile(device.Path, device.Text, 0o666); err != nil {
			return newWriteError(device.Path, err)
		}
	}
	return nil
}

func (t *transaction) run(directory string, prepare func() (Change, error)) error {
	ctx, stop := notifyOnTermination()
	defer stop()
	unlock, err := t.lockDirectory(ctx, directory)
	if err != nil {
		t.rollBack()
		return newWriteError(directory, err)
	}
	defer unlock()
	defer t.rollBack()
	removeTemporaryFiles(directory)
	change, err := prepare()
	if err != nil {
		return err
	}
	for _, file := range change.Writes {
		if err := cmp.Or(t.stageFile(file), context.Cause(ctx)); err != nil {
			return newWriteError(file.Path, err)
		}
	}
	if err := t.commit(); err != nil {
		return err
	}
	return removeFiles(directory, change.Removals)
}

// notifyOnTermination omits the signals that the process ignores, as SIGHUP under nohup.
func notifyOnTermination() (context.Context, context.CancelFunc) {
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP, syscall.SIGQUIT}, signal.Ignored)
	return signal.NotifyContext(context.Background(), append(signals, syscall.SIGTERM)...)
}

func newWriteError(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
}

// transaction records what commit has to rename, or rollBack to remove.
type transaction struct {
	createdDirectories []string // parents first
	stagedFiles        []stagedFile
	devices            []File // devices and pipes, which cannot be replaced
}

type stagedFile struct{ temporaryPath, path string }

const temporaryPrefix, temporarySuffix = ".trainc-", ".tmp"

// removeTemporaryFiles removes what a process left in directory when it received SIGKILL.
func removeTemporaryFiles(directory string) {
	names, _ := fs.Glob(os.DirFS(directory), temporaryPrefix+"*"+temporarySuffix) // the pattern is well formed
	for _, name := range names {
		_ = os.Remove(filepath.Join(directory, name)) // it may belong to another user
	}
}

func (t *transaction) createDirectory(directory string) error {
	var missing []string
	for path := filepath.Clean(directory); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = slices.Insert(missing, 0, path)
	}
	t.createdDirectories = append(t.createdDirectories, missing...)
	return os.MkdirAll(directory, 0o777)
}

// stageFile writes file to a temporary file with the mode of the file that it replaces.
func (t *transaction) stageFile(file File) error {
	existing, err := os.Stat(file.Path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case file.IsCurrent():
		return nil
	case existing != nil && existing.IsDir():
		return errors.New("it is a directory")
	case existing != nil && !existing.Mode().IsRegular():
		t.devices = append(t.devices, file)
		return nil
	}
	path := followLinks(file.Path)
	if err := t.createDirectory(filepath.Dir(path)); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	} else if bytes.HasPrefix(file.Text, []byte("#!")) {
		mode = 0o777
	}
	temporaryPath := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text()+temporarySuffix)
	t.stagedFiles = append(t.stagedFiles, stagedFile{temporaryPath, path})
	if err := os.WriteFile(temporaryPath, file.Text, mode); err != nil {
		return err
	}
	if existing != nil {
		_ = os.Chmod(temporaryPath, mode) // undoes the umask; some file systems have no modes
	}
	return nil
}

// followLinks returns the file that a write to path reaches, which need not exist. The links must have no cycle.
func followLinks(path string) string {
	for {
		directory, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(directory + "."); err == nil {
			directory = resolved
		}
		target, err := os.Readlink(filepath.Join(directory, name))
		if err != nil {
			return filepath.Join(directory, name)
		}
		if path = target; !filepath.IsAbs(target) {
			path = directory + string(filepath.Separator) + target // Join would resolve .. before the links
		}
	}
}

// commit ignores signals, since it only renames.
func (t *transaction) commit() error {
	for _, staged := range t.stagedFiles {
		if err := os.Rename(staged.temporaryPath, staged.path); err != nil {
			return newWriteError(staged.path, err)
		}
	}
	t.stagedFiles, t.createdDirectories = nil, nil
	return nil
}

// rollBack ignores errors, since the one that caused it is reported.
func (t *transaction) rollBack() {
	for _, staged := range t.stagedFiles {
		_ = os.Remove(staged.temporaryPath)
	}
	for _, directory := range slices.Backward(t.createdDirectories) {
		_ = syscall.Rmdir(directory)
	}
}

func removeFiles(directory string, paths []string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			return err
		}
		for parent := filepath.Dir(path); parent != filepath.Clean(directory); parent = filepath.Dir(parent) {
			if syscall.Rmdir(parent) != nil {
				break // it is not empty
			}
		}
	}
	return nil
}
