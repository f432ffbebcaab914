//go:build unix

package atomicfile_test

import (
	"fmt"
	"io/fs"
	"os"
	ossignal "os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"trainc.dev/trainc/internal/atomicfile"
)

func requireNoError(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// newChange writes text to each of names.
func newChange(text string, names ...string) (change atomicfile.Change) {
	for _, name := range names {
		change.Writes = append(change.Writes, atomicfile.File{Path: name, Text: []byte(text)})
	}
	return change
}

func writeFiles(text string, names ...string) error {
	return atomicfile.Update(".", func() (atomicfile.Change, error) { return newChange(text, names...), nil })
}

// checkTree compares the working directory with expected, which has the text of each file, "directory" or "link".
func checkTree(t *testing.T, expected map[string]string) {
	t.Helper()
	actual := map[string]string{}
	requireNoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		if actual[path] = string(text); entry.IsDir() {
			actual[path] = "directory"
		} else if entry.Type() == fs.ModeSymlink {
			actual[path] = "link"
		}
		return err
	}))
	delete(actual, ".")
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("the files differ (-expected +actual):\n%s", diff)
	}
}

func TestFailedWriteLeavesPreviousState(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, writeFiles("old", "a", "not-a-directory"))
	if writeFiles("new", "a", "new/nested/b", "not-a-directory/c") == nil {
		t.Error("expected an error")
	}
	checkTree(t, map[string]string{"a": "old", "not-a-directory": "old"})
}

func TestSignalLeavesPreviousState(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Chdir(t.TempDir())
			received := make(chan os.Signal, 1)
			if ossignal.Ignored(signal) {
				t.Skip("the process ignores the signal")
			}
			ossignal.Notify(received, signal)
			defer ossignal.Stop(received)
			names := make([]string, 5000) // so that the signal arrives before the last is staged
			for i := range names {
				names[i] = fmt.Sprint("out/", i)
			}
			err := atomicfile.Update("out", func() (atomicfile.Change, error) {
				requireNoError(t, syscall.Kill(os.Getpid(), signal))
				<-received
				return newChange("new", names...), nil
			})
			if err == nil || !strings.Contains(err.Error(), signal.String()) {
				t.Errorf("got %v, expected an error that names the signal", err)
			}
			checkTree(t, map[string]string{})
		})
	}
}

func TestUpdatesOfOneDirectoryRunInTurn(t *testing.T) {
	t.Chdir(t.TempDir())
	var updates sync.WaitGroup
	for range 8 {
		updates.Go(func() {
			if err := atomicfile.Update("out", func() (atomicfile.Change, error) {
				text, _ := os.ReadFile("out/a")
				time.Sleep(time.Millisecond) // lets another update start
				return newChange(string(text)+"x", "out/a", "out/b"), nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	updates.Wait()
	checkTree(t, map[string]string{"out": "directory", "out/a": "xxxxxxxx", "out/b": "xxxxxxxx"})
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, writeFiles("old", "real/nested/existing"), os.Symlink("real/nested", "out"), os.Symlink("loop", "loop"),
		os.Symlink("out/existing", "link"), os.Symlink("../missing", "out/dangling"))
	requireNoError(t, writeFiles("new", "link", "out/dangling"))
	if writeFiles("new", "loop") == nil {
		t.Error("expected an error for a cycle of links")
	}
	checkTree(t, map[string]string{
		"link": "link", "loop": "link", "out": "link", "real": "directory", "real/missing": "new",
		"real/nested": "directory", "real/nested/dangling": "link", "real/nested/existing": "new",
	})
}

func TestModes(t *testing.T) {
	t.Chdir(t.TempDir())
	defer syscall.Umask(syscall.Umask(0o027))
	requireNoError(t, writeFiles("old", "shared", "plain"), os.Chmod("shared", 0o664), writeFiles("#!/bin/sh", "shared", "script"))
	for name, expected := range map[string]fs.FileMode{"shared": 0o664, "plain": 0o640, "script": 0o750} {
		if info, err := os.Stat(name); err != nil || info.Mode() != expected {
			t.Errorf("%s: got %v, %v; expected the mode %v", name, info, err, expected)
		}
	}
}

func TestTemporaryFilesOfKilledProcessAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	requireNoError(t, writeFiles("old", ".trainc-ABC.tmp", ".trainc-baseline.json"), writeFiles("new", "a"))
	checkTree(t, map[string]string{"a": "new", ".trainc-baseline.json": "old"})
}
