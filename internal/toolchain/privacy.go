package toolchain

import (
	"path/filepath"
	"slices"

	"agentos/internal/target"
)

var (
	// secretFolders, under the home folder, hold credentials throughout.
	secretFolders = []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".claude", ".codex", ".config/gh", ".config/gcloud",
	}
	// privateFolders may hold a toolchain, but much else beside it.
	privateFolders = []string{
		".local/share", ".local/state", ".cache", ".docker", ".m2", ".gradle", "Desktop", "Documents", "Downloads",
	}
	// prefixCredentials are where an installation keeps registry tokens.
	prefixCredentials = []string{"etc/npmrc", "pip.conf", ".condarc"}
	// mountCredentials adds what may lie at the top of any mount.
	mountCredentials = slices.Concat(prefixCredentials, []string{
		"etc/pip.conf", "etc/gitconfig", "etc/gemrc", "condarc", ".mambarc", "conda-meta/state", "etc/conda/activate.d", "pkgs/urls.txt", "pkgs/urls",
		".npmrc", ".yarnrc", ".yarnrc.yml", ".netrc", ".pypirc", ".env", ".envrc", ".git-credentials", ".git/config",
		"credentials", "credentials.toml", "auth.json", "corefx",
	})
)

func (d *discovery) findHome() {
	if d.home = d.folder("HOME", ""); d.home == "/" {
		d.home = ""
	}
	d.private = []string{"/home", "/root", "/var/home", "/Users"}
	if cargo := d.folder("CARGO_HOME", ".cargo"); cargo != "" {
		d.private = append(d.private, d.names(cargo)...)
	}
	if d.home == "" {
		return
	}
	for _, home := range d.names(d.home) {
		for _, name := range secretFolders {
			d.secret = append(d.secret, filepath.Join(home, name))
		}
		for _, name := range privateFolders {
			d.private = append(d.private, filepath.Join(home, name))
		}
	}
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		if folder := d.folder(variable, ""); folder != "" {
			d.private = append(d.private, d.names(folder)...)
		}
	}
	d.private = append(d.private, d.secret...)
}

// mount is the only way into Mounts. It reports whether the sandbox will see path.
// Only a known installation may contain an excluded path, which is then hidden.
func (d *discovery) mount(path string, known bool) bool {
	if !d.exists(path) {
		return false
	}
	names := d.names(path)
	if slices.ContainsFunc(names, func(name string) bool { return withinAny(name, d.excluded) || withinAny(name, d.secret) }) {
		return false
	}
	if isSystem(path) || withinAny(path, d.result.Mounts) {
		return true
	}
	for _, name := range names {
		isHome := slices.Contains([]string{"/home", "/var/home", "/Users"}, filepath.Dir(name))
		if !target.Mountable(name) || isHome || containsAny(name, d.private) || !known && containsAny(name, d.excluded) {
			return false
		}
	}
	d.result.Mounts = append(d.result.Mounts, path)
	return true
}

func (d *discovery) hideCredentials() {
	for _, prefix := range append([]string{"/usr", "/usr/local"}, d.result.Mounts...) {
		d.hideIn(prefix, mountCredentials)
		if d.exists(prefix, "conda-meta") {
			for _, environment := range glob(prefix, "envs/*") {
				d.hideIn(environment, mountCredentials)
			}
		}
		if d.exists(prefix, "Cellar") {
			d.hideIn(prefix, []string{"var"}) // the data of Homebrew's services
		}
	}
	if cargo := d.folder("CARGO_HOME", ""); cargo != "" { // under /usr/local in some images
		d.hideIn(cargo, []string{"credentials", "credentials.toml", "config", "config.toml"})
	}
	for _, path := range d.excluded {
		d.hide(path)
	}
	if d.home != "" && !isSystemAccount(d.home) {
		d.hide(d.home)
	}
}

// isSystemAccount spots a home such as /usr/sbin, which some service accounts have.
func isSystemAccount(home string) bool {
	return filepath.Dir(home) == "/" || slices.Contains([]string{"/usr/bin", "/usr/sbin", "/usr/local"}, home)
}

func (d *discovery) hideIn(folder string, names []string) {
	for _, name := range names {
		if path := filepath.Join(folder, name); d.exists(path) {
			d.hide(path)
		}
	}
}

// hide covers path if the sandbox would otherwise see it.
func (d *discovery) hide(path string) {
	resolved := d.resolve(path)
	if resolved == "" {
		resolved = path // it may be made later
	}
	shows := func(mount string) bool { return target.Within(resolved, d.resolve(mount)) }
	if isSystem(resolved) || slices.ContainsFunc(d.result.Mounts, shows) {
		d.result.Hidden = append(d.result.Hidden, resolved)
	}
}
