//go:build linux

package bubblewrap

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"agentos/internal/target"
)

// generatedEtc stands in for the files that would describe the host and its people.
var generatedEtc = map[string]string{
	"passwd":             target.Passwd,
	"group":              target.Group,
	"hosts":              "127.0.0.1 localhost " + target.Hostname + "\n::1 localhost\n",
	"hostname":           target.Hostname + "\n",
	"resolv.conf":        "",
	"nsswitch.conf":      "passwd: files\ngroup: files\nhosts: files\n",
	"machine-id":         "a9e7705a9e7705a9e7705a9e7705a9e7\n",
	"maven/settings.xml": "<settings/>\n",
	coverFile:            "",
}

// coverFile is bound over hidden files.
const coverFile = ".empty"

// sharedEtc are the patterns under /etc that programs in /usr need and that hold
// nothing private. Of these, only what every user may read is copied.
var sharedEtc = []string{
	"alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "ld-musl-*.path",
	"os-release", "debian_version", "lsb-release", "redhat-release", "alpine-release",
	"localtime", "timezone", "locale.alias", "protocols", "services", "mime.types", "magic", "shells", "terminfo",
	"fonts", "chromium.d",
	"ssl/openssl.cnf", "ssl/certs/java", "pki/tls/openssl.cnf", "pki/java", "pki/ca-trust/extracted/java", "crypto-policies",
	"java", "java-*/*.properties", "java-*/*.cfg", "java-*/security", "java-*/jfr", "maven/m2.conf", "maven/logging", "m2.conf",
	"python3*/sitecustomize.py", "python3/debian_config", "R/ldpaths", "R/Makeconf", "R/Renviron",
	"php/*/mods-available", "php/*/cli/conf.d", "ImageMagick-*", "postgresql-common/user_clusters",
}

// etcCache keeps ready-made /etc folders. One bind of a copy starts much faster
// than a bind for each entry.
type etcCache struct {
	mu      sync.Mutex
	folders map[string]string // by the state of what they were made from
}

func (c *etcCache) folder(s *store, bundle string) (string, error) {
	// Installing a package nearly always touches one of the first two.
	state := []any{bundle}
	for _, path := range []string{"/etc/ld.so.cache", "/etc/alternatives", cmp.Or(bundle, target.CABundle)} {
		if info, err := os.Stat(path); err == nil {
			state = append(state, info.ModTime().UnixNano(), info.Size())
		}
	}
	key := fmt.Sprint(state)

	c.mu.Lock()
	defer c.mu.Unlock()
	if folder, ok := c.folders[key]; ok {
		return folder, nil
	}
	certificates, err := target.ReadBundle(bundle)
	if err != nil {
		return "", err
	}
	folder := etcFolder(s.scratch())
	if err := folder.fill(certificates); err != nil {
		return "", fmt.Errorf("make the sandbox's /etc: %w", err)
	}
	if c.folders == nil {
		c.folders = map[string]string{}
	}
	c.folders[key] = string(folder)
	return string(folder), nil
}

type etcFolder string

func (e etcFolder) fill(certificates []byte) error {
	errs := []error{e.link("mtab", "/proc/self/mounts"), e.write(strings.TrimPrefix(target.CABundle, "/etc/"), certificates)}
	for _, path := range target.BundlePaths[1:] {
		errs = append(errs, e.link(strings.TrimPrefix(path, "/etc/"), target.CABundle))
	}
	for name, content := range generatedEtc {
		errs = append(errs, e.write(name, []byte(content)))
	}
	for _, pattern := range sharedEtc {
		matches, _ := filepath.Glob("/etc/" + pattern)
		for _, match := range matches {
			errs = append(errs, filepath.WalkDir(match, e.share))
		}
	}
	return errors.Join(errs...)
}

// share copies one entry of the host's /etc, if anyone may read it.
func (e etcFolder) share(path string, entry fs.DirEntry, err error) error {
	var info fs.FileInfo
	if err == nil {
		info, err = entry.Info()
	}
	name := strings.TrimPrefix(path, "/etc/")
	switch {
	case err != nil || info.Mode().Perm()&0o004 == 0:
		if entry != nil && entry.IsDir() {
			return fs.SkipDir
		}
	case info.Mode().IsRegular():
		if content, err := os.ReadFile(path); err == nil {
			return e.write(name, content)
		}
	case info.Mode()&fs.ModeSymlink != 0:
		// Most alternatives are manual pages.
		if to, err := os.Readlink(path); err == nil && !strings.HasSuffix(to, ".gz") {
			return e.link(name, to)
		}
	}
	return nil
}

func (e etcFolder) write(name string, content []byte) error {
	path := filepath.Join(string(e), name)
	return errors.Join(makeOpenFolder(filepath.Dir(path)), os.WriteFile(path, content, 0o644), os.Chmod(path, 0o644))
}

func (e etcFolder) link(name, to string) error {
	path := filepath.Join(string(e), name)
	return errors.Join(makeOpenFolder(filepath.Dir(path)), os.Symlink(to, path))
}

// makeOpenFolder is os.MkdirAll for folders that all may enter, whatever the umask.
func makeOpenFolder(path string) error {
	if exists(path) {
		return nil
	}
	return errors.Join(makeOpenFolder(filepath.Dir(path)), os.Mkdir(path, 0o755), os.Chmod(path, 0o755))
}
