//go:build linux

package bubblewrap

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// view is a host folder that the sandbox sees.
type view struct {
	inside string
	host   string // with links resolved
}

// addToolchain mounts the toolchain, and covers its hidden paths and the store
// wherever they would show. A mount that has gone from the host is left out.
func (l *layout) addToolchain(toolchain domain.Toolchain, etc, store string) error {
	var views []view
	for _, folder := range target.SystemFolders {
		views = append(views, view{folder, folder})
	}
	for _, mount := range slices.Sorted(slices.Values(toolchain.Mounts)) {
		if !target.Mountable(mount) {
			return domain.Problemf(domain.CodeInvalid, "%q cannot be mounted in a sandbox", mount).
				Then("Move the toolchain to a folder of its own, such as one under /opt.")
		}
		if slices.ContainsFunc(views, func(v view) bool { return target.Within(mount, v.inside) }) {
			continue
		}
		if host, err := filepath.EvalSymlinks(mount); err == nil && !target.Within(host, store) {
			views = append(views, view{mount, host})
			l.add("--ro-bind", l.source(host), mount)
		}
	}

	covers := map[string]string{} // from a path in the sandbox to the host's
	for _, hidden := range append([]string{store}, toolchain.Hidden...) {
		hidden, err := filepath.EvalSymlinks(hidden)
		if err != nil {
			continue
		}
		for _, v := range views {
			if !target.Within(hidden, v.host) {
				continue
			}
			host := hidden
			if closed := closedAncestor(v.host, hidden); closed != "" {
				host = closed // bubblewrap cannot get any further
			}
			covers[v.inside+strings.TrimPrefix(host, v.host)] = host
		}
	}
	l.addCovers(covers, etc)
	return nil
}

func (l *layout) addCovers(covers map[string]string, etc string) {
next:
	for inside, host := range covers {
		for other := range covers {
			if other != inside && target.Within(inside, other) {
				continue next
			}
		}
		if info, err := os.Stat(host); err == nil && info.IsDir() {
			l.add("--tmpfs", inside, "--remount-ro", inside)
		} else {
			l.add("--ro-bind", filepath.Join(l.source(etc), coverFile), inside)
		}
	}
}

// closedAncestor returns the highest folder from top down to path's parent that
// a root server's payload may not enter, or "" if there is none.
func closedAncestor(top, path string) string {
	closed := ""
	for isRoot() && path != top && path != "/" {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o001 == 0 {
			closed = path
		}
	}
	return closed
}
