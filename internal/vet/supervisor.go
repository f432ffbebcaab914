package vet

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"trainc.dev/trainc/internal/driver"
	"trainc.dev/trainc/internal/limit"
)

// stateVariable names the file in which a restarted process finds its restartState.
const stateVariable = "TRAINC_VET_STATE"

// maxStdinSize exceeds the size limit of every file type, so an input that is truncated to it is still rejected.
const maxStdinSize = 64 << 20

// supervisor keeps the diagnostics of the other files when one file exceeds a limit. CUE's evaluation cannot be
// cancelled, so it executes the same command again in place of the process, without that file.
type supervisor struct {
	restartState
	serialMutex  sync.Mutex // held during each check if IsSerial is set
	mutex        sync.Mutex
	runningPaths map[string]bool
}

// restartState is what a process passes to the one that replaces it.
type restartState struct {
	Violations map[string]string // the watchdog's message, by path
	// IsSerial is set after a violation that could not be attributed, since several files were being checked.
	IsSerial bool
	Stdin    []byte // which can be read only once
}

// startSupervisor installs a supervisor. If usesStdin is set, it reads stdin into Stdin.
func startSupervisor(stdin io.Reader, usesStdin bool) (*supervisor, error) {
	s := &supervisor{restartState: restartState{Violations: map[string]string{}}, runningPaths: map[string]bool{}}
	var err error
	if path := os.Getenv(stateVariable); path != "" {
		err = s.readState(path)
	} else if usesStdin {
		s.Stdin, err = io.ReadAll(io.LimitReader(stdin, maxStdinSize))
	}
	limit.SetViolationHandler(s.restartProcess)
	return s, err
}

func (s *supervisor) readState(path string) error {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &s.restartState)
	}
	if err != nil {
		return err
	}
	return os.Remove(path)
}

// superviseCheck returns check, except that it fails for the paths that have exceeded a limit.
func (s *supervisor) superviseCheck(check func(string) (driver.Result, error)) func(string) (driver.Result, error) {
	isSerial := s.IsSerial
	return func(path string) (driver.Result, error) {
		if isSerial {
			s.serialMutex.Lock()
			defer s.serialMutex.Unlock()
		}
		s.mutex.Lock()
		violation := s.Violations[path]
		s.runningPaths[path] = true
		s.mutex.Unlock()
		defer func() {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			delete(s.runningPaths, path)
		}()
		if violation != "" {
			return driver.Result{}, errors.New(violation)
		}
		return check(path)
	}
}

// restartProcess returns only if it fails, as on Windows, which has no exec. The watchdog then exits.
func (s *supervisor) restartProcess(violation string) {
	s.mutex.Lock() // never unlocked, so no worker continues
	switch len(s.runningPaths) {
	case 0:
		return
	case 1:
		for path := range s.runningPaths {
			s.Violations[path] = violation
		}
	default:
		s.IsSerial = true
	}
	file, err := os.CreateTemp("", "trainc-vet-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	executable, err := os.Executable()
	if cmp.Or(err, json.NewEncoder(file).Encode(s.restartState), file.Close(), os.Setenv(stateVariable, file.Name())) == nil {
		_ = syscall.Exec(executable, os.Args, os.Environ())
	}
}
