//go:build linux

package bubblewrap

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentos/internal/guest/tree"
	"agentos/internal/target"
)

// What a volume's folder holds. The folder's own mtime is when it was last used.
const (
	recordFile = "layers" // the names of its layers, lowest first; also its lock
	dataFolder = "data"   // the payload's files, or an overlay's upper folder
	workFolder = "work"   // an overlay's work folder, and the sign that it is one
)

const (
	// lockPatience is how long the sandbox of a server that was just killed may take to die.
	lockPatience = 5 * time.Second
	lockRetry    = 5 * time.Millisecond
)

// volume is a volume that this process has claimed.
type volume struct {
	dir     string
	layers  []string // their data folders, lowest first
	overlay bool
	fresh   bool     // its data folder is empty
	record  *os.File // set while it is locked
	done    func()   // gives up the claim
}

func (v *volume) data() string { return filepath.Join(v.dir, dataFolder) }

// build makes the volume's folder. names are those of v.layers.
func (v *volume) build(ctx context.Context, names []string, overlay bool) error {
	// Staged on its own, this folder must let the payload's user through to what it holds.
	if err := makeOpenFolder(v.dir); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(v.dir, recordFile), []byte(strings.Join(names, "\n")), 0o600); err != nil {
		return err
	}
	switch {
	case overlay:
		return errors.Join(makePayloadFolder(v.data()), makePayloadFolder(filepath.Join(v.dir, workFolder)))
	case len(v.layers) > 0:
		return tree.Copy(ctx, v.data(), v.layers)
	default:
		return makePayloadFolder(v.data())
	}
}

func makePayloadFolder(path string) error {
	if err := os.Mkdir(path, 0o755); err != nil || !isRoot() {
		return err
	}
	if err := os.Lchown(path, payloadID, payloadID); err != nil {
		return cannotDropRoot(err)
	}
	return nil
}

// lock excludes other processes. The guest inherits the lock, so that after a
// server's death it lasts until the sandbox is dying too.
func (v *volume) lock(ctx context.Context) error {
	record, err := os.Open(filepath.Join(v.dir, recordFile))
	if err != nil {
		return err
	}
	v.record = record
	for start := time.Now(); time.Since(start) < lockPatience; {
		if err := unix.Flock(int(record.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return os.NewSyscallError("flock", err)
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return target.InUse(filepath.Base(v.dir))
}

func (v *volume) release() {
	if v.record != nil {
		// Closing alone would leave the lock with any child that is between fork and exec.
		_ = unix.Flock(int(v.record.Fd()), unix.LOCK_UN)
		_ = v.record.Close()
	}
	v.done()
}

func layersOf(dir string) []string {
	return strings.Fields(readText(filepath.Join(dir, recordFile)))
}

// touch is best effort: a stale time only makes a layer look older than it is.
func touch(dir string) {
	now := time.Now()
	_ = os.Chtimes(dir, now, now)
}
