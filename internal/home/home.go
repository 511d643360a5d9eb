// Package home is the folder that holds all of a server's state, and the way in
// which the CLI finds the server that owns it.
package home

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"agentos/internal/domain"
)

// Home is an absolute path.
type Home string

// Find returns AGENTOS_HOME, or its default under XDG_DATA_HOME.
func Find() (Home, error) {
	dir := os.Getenv("AGENTOS_HOME")
	if data := os.Getenv("XDG_DATA_HOME"); dir == "" && filepath.IsAbs(data) {
		dir = filepath.Join(data, "agentos")
	}
	if dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", domain.Problemf(domain.CodeInvalid, "there is no home folder to keep state in").Then("Set AGENTOS_HOME.")
		}
		dir = filepath.Join(user, ".local", "share", "agentos")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Path returns a path in the home.
func (h Home) Path(name string) string { return filepath.Join(string(h), name) }

// Make creates the home, for its owner alone. It refuses one that this release must not write to.
func (h Home) Make() error {
	if err := h.checkFormat(); err != nil {
		return err
	}
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return domain.Problemf(domain.CodeInvalid, "cannot make the state folder: %v", err).Then("Set AGENTOS_HOME to a folder that you can write to.")
	}
	return nil
}

// Server is how to reach the server that owns a home.
type Server struct {
	URL string `json:"url"`
	PID int    `json:"pid"`
	// Token is an operator's, and ends with the process.
	Token string `json:"token"`
	// Automatic says that a command started it, so later ones bring it their settings.
	Automatic bool `json:"automatic"`
	// Version lets a command see that the server has outlived an upgrade.
	Version string `json:"version"`
}

const (
	serverFile = "server.json"
	lockFile   = "server.lock"
)

// Own makes this process the home's only server, until release or its death.
func (h Home) Own(ctx context.Context) (release func(), err error) {
	if err := h.Make(); err != nil {
		return nil, err
	}
	// A client that looks for a server holds the lock for an instant.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	lock := flock.New(h.Path(lockFile))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, domain.Problemf(domain.CodeConflict, "a server is running for %s already", h).Then("Use that one, or end it with: agentos stop")
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Owned reports whether a server is running, starting or stopping.
func (h Home) Owned() bool {
	lock := flock.New(h.Path(lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// Announce tells clients that the owner is ready, until withdraw or its death. The
// announcement is itself locked, so a dead server's is never taken for a new one's.
func (h Home) Announce(server Server) (withdraw func(), err error) {
	file, err := os.OpenFile(h.Path(serverFile+".new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	err = errors.Join(json.NewEncoder(file).Encode(server), syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	if err == nil {
		err = os.Rename(file.Name(), h.Path(serverFile))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return func() { _ = os.Remove(h.Path(serverFile)); _ = file.Close() }, nil
}

// Server returns the last server to announce itself, unless it has withdrawn, and
// whether it is running. A dead server's port may be anyone's by now.
func (h Home) Server() (server Server, running bool, err error) {
	file, err := os.Open(h.Path(serverFile))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return server, false, nil
	}
	if err != nil {
		return server, false, err
	}
	defer file.Close()
	locked := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	running = json.NewDecoder(file).Decode(&server) == nil && locked
	return server, running, nil
}
