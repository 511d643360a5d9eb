// Package toolchain works out, from the operator's environment, which program
// folders a local sandbox needs and how its tools must be configured.
//
// It runs whenever a goal is created, so it starts no program and walks no tree.
package toolchain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/target"
)

// Variables names the environment variables that Discover reads. None is meant to
// hold a secret, though a mirror's URL may; Discover drops such a URL.
var Variables = variables()

func variables() []string {
	names := slices.Concat(
		[]string{"PATH", "HOME", "VIRTUAL_ENV", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CARGO_HOME"},
		homeVariables, plainVariables, BundleVariables,
	)
	for _, m := range managers {
		names = append(names, m.variable)
	}
	for _, m := range mirrorSettings {
		names = append(names, m.variables...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// discovery is the state of one call of Discover.
type discovery struct {
	env      map[string]string
	home     string
	excluded []string // as given, and with links resolved
	private  []string // folders that no mount may be or contain
	secret   []string // folders that no mount may lie in either
	managers []installedManager

	result   domain.Toolchain
	stamps   []string          // what the digest covers besides the result
	followed map[string]bool   // the programs whose links have been followed
	resolved map[string]string // caches resolve
}

// Discover returns the toolchain on the PATH in env. Nothing in an exclude path is
// mounted, and one that lies beneath /usr or a needed mount is hidden.
func Discover(env map[string]string, exclude ...string) (domain.Toolchain, error) {
	d := &discovery{env: env, followed: map[string]bool{}, resolved: map[string]string{}}
	d.result.Env = map[string]string{}
	for _, path := range exclude {
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			return domain.Toolchain{}, domain.Problemf(domain.CodeInvalid, "cannot keep %q out of sandboxes, because it is a relative path", path).
				Then("Give its absolute path.")
		}
		d.excluded = append(d.excluded, d.names(path)...)
	}
	d.findHome()
	d.findManagers()

	for _, entry := range append(filepath.SplitList(env["PATH"]), target.SystemPath...) {
		d.addPathEntry(entry)
	}
	d.addUnlisted()
	d.hideCredentials()
	d.addSettings()
	return d.finish(), nil
}

// folder returns the absolute path in a variable, or else the one under the home folder.
func (d *discovery) folder(variable, inHome string) string {
	if path := d.env[variable]; filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if d.home == "" || inHome == "" {
		return ""
	}
	for prefix, base := range map[string]string{".config/": "XDG_CONFIG_HOME", ".local/share/": "XDG_DATA_HOME"} {
		if rest, ok := strings.CutPrefix(inHome, prefix); ok && filepath.IsAbs(d.env[base]) {
			return filepath.Join(d.env[base], rest)
		}
	}
	return filepath.Join(d.home, inHome)
}

// resolve is filepath.EvalSymlinks with a memory of parents. It returns "" for a missing path.
func (d *discovery) resolve(path string) string {
	if path == "/" || path == "" {
		return path
	}
	resolved, known := d.resolved[path]
	if known {
		return resolved
	}
	if parent := d.resolve(filepath.Dir(path)); parent != "" {
		resolved = filepath.Join(parent, filepath.Base(path))
		if info, err := os.Lstat(resolved); err != nil {
			resolved = ""
		} else if info.Mode()&os.ModeSymlink != 0 {
			resolved, _ = filepath.EvalSymlinks(resolved)
		}
	}
	d.resolved[path] = resolved
	return resolved
}

func (d *discovery) exists(elements ...string) bool {
	return d.resolve(filepath.Join(elements...)) != ""
}

// names returns a path, and the same with links resolved if that differs.
func (d *discovery) names(path string) []string {
	path = filepath.Clean(path)
	if resolved := d.resolve(path); resolved != "" && resolved != path {
		return []string{path, resolved}
	}
	return []string{path}
}

// stamp makes the digest depend on when path last changed.
func (d *discovery) stamp(path string) {
	if info, err := os.Stat(path); err == nil {
		d.stamps = append(d.stamps, fmt.Sprint(path, info.ModTime().UnixNano()))
	}
}

func (d *discovery) finish() domain.Toolchain {
	t := d.result
	t.Mounts, t.Hidden = outermost(t.Mounts), outermost(t.Hidden)
	slices.Sort(t.Mirrors)
	t.Mirrors = slices.Compact(t.Mirrors)

	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q", t.Path, t.Mounts, d.stamps)
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		fmt.Fprintf(hash, " %s=%q", name, t.Env[name])
	}
	t.Digest = hex.EncodeToString(hash.Sum(nil))
	return t
}

// outermost sorts paths and drops those that lie in another.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !withinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return target.Within(path, folder) })
}

func containsAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return target.Within(path, folder) })
}
