//go:build linux

package bubblewrap

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// Scratch folders and cgroups carry their process's id in their name. That lets a
// later process clear what a killed one left, and spare what a live one is using.
var (
	ownPrefix = fmt.Sprintf("agentos-%d-%s-", os.Getpid(), rand.Text()[:8])
	ownCount  atomic.Int64
)

func ownName() string { return fmt.Sprint(ownPrefix, ownCount.Add(1)) }

// sweep removes the entries of folder whose process is gone. What it cannot
// remove stays for the next process to try.
func sweep(folder string, remove func(path string) error) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscanf(entry.Name(), "agentos-%d-", &pid); err != nil || strings.HasPrefix(entry.Name(), ownPrefix) {
			continue
		}
		// In a container, a restarted server has the id of the last one.
		if pid == os.Getpid() || errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = remove(filepath.Join(folder, entry.Name()))
		}
	}
}
