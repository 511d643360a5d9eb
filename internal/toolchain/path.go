package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/target"
)

// prefixMarkers show that the folder above a bin folder is an installation, which
// its programs need whole. Without one it could be anybody's project.
var prefixMarkers = []string{
	"pkg/tool",         // Go
	"lib/node_modules", // Node, and npm's global prefix
	"conda-meta",
	"pyvenv.cfg",         // a tool that pipx or uv installed
	"bin/python3-config", // Python
	"lib/rustlib",
	"lib/modules", // Java
	"lib/ruby",
	"bin/m2.conf", // Maven
	"Cellar",      // Homebrew
}

// linkedPrograms are the few in the distribution's own folders whose links are
// followed. Those folders are too long to list, and seldom lead out of /usr.
var linkedPrograms = []string{"java", "node", "python3", "go", "dotnet", "google-chrome"}

func (d *discovery) addPathEntry(entry string) {
	if !filepath.IsAbs(entry) {
		return
	}
	entry = filepath.Clean(entry)
	resolved := d.resolve(entry)
	if resolved == "" || d.isActivatedVirtualenv(resolved) || isWindowsDrive(resolved) || withinAny(entry, d.excluded) {
		return
	}
	// Shims know their manager by its stated path. Other links, like fnm's, may last only as long as a shell.
	if d.managerOf(entry) == nil && (!isSystem(entry) || !isSystem(resolved)) {
		entry = resolved
	}
	if slices.Contains(d.result.Path, entry) || !d.addInstallation(entry, entry) {
		return
	}
	d.result.Path = append(d.result.Path, entry)
	if filepath.Base(entry) != "shims" { // rewritten by every new shell
		d.stamp(entry)
	}

	if isSystem(resolved) && !target.Within(resolved, "/usr/local") {
		for _, name := range linkedPrograms {
			d.follow(filepath.Join(resolved, name))
		}
		return
	}
	if d.exists(filepath.Dir(resolved), "conda-meta") || d.exists(filepath.Dir(resolved), "Cellar") || target.Within(resolved, nixStore) {
		return // hundreds of links, which all stay inside
	}
	for _, program := range list(resolved) {
		if program.Type()&fs.ModeSymlink != 0 {
			d.follow(filepath.Join(entry, program.Name()))
		}
	}
}

// isActivatedVirtualenv spots an environment whose packages are the project's, and
// which may point back into the operator's checkout.
func (d *discovery) isActivatedVirtualenv(folder string) bool {
	activated := d.folder("VIRTUAL_ENV", "")
	return activated != "" && withinAny(folder, d.names(activated))
}

// isWindowsDrive spots what WSL adds to the PATH.
func isWindowsDrive(path string) bool {
	drive, ok := strings.CutPrefix(path, "/mnt/")
	return ok && strings.Index(drive+"/", "/") == 1
}

func isSystem(path string) bool { return withinAny(path, target.SystemFolders) }

// follow mounts what each step of a program's chain of links needs.
func (d *discovery) follow(program string) {
	for !d.followed[program] {
		d.followed[program] = true
		next, err := os.Readlink(program)
		if err != nil {
			return
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(d.resolve(filepath.Dir(program)), next)
		}
		program = filepath.Clean(next)
		if isSystem(program) || target.Within(program, "/etc/alternatives") || withinAny(program, d.result.Mounts) {
			continue
		}
		if info, err := os.Stat(program); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
			return
		}
		for _, folder := range d.names(filepath.Dir(program)) {
			d.addInstallation(folder, filepath.Join(folder, filepath.Base(program)))
		}
	}
}

const nixStore = "/nix/store"

// addInstallation mounts the installation that the programs in folder belong to, or
// failing that only least. It reports whether the sandbox will see least.
func (d *discovery) addInstallation(folder, least string) bool {
	if withinAny(least, d.excluded) || withinAny(d.resolve(least), d.excluded) {
		return false
	}
	if m := d.managerOf(folder); m != nil {
		d.addManager(m)
	} else if !isSystem(folder) {
		d.addPrefix(folder)
	}
	return d.mount(least, false)
}

func (d *discovery) addPrefix(folder string) {
	prefix, base := filepath.Dir(folder), filepath.Base(folder)
	marked := func(marker string) bool { return d.exists(prefix, marker) }
	switch above, _, inPackage := strings.Cut(folder+"/", "/node_modules/"); {
	case target.Within(folder, nixStore):
		d.mount(nixStore, true)
	case inPackage:
		d.mount(above+"/node_modules", false)
	case (base == "bin" || base == "sbin" || base == "condabin") && slices.ContainsFunc(prefixMarkers, marked):
		if d.mount(prefix, true) && marked("pyvenv.cfg") {
			d.follow(filepath.Join(prefix, "bin", "python"))
		}
	case strings.HasPrefix(folder, "/opt/"):
		vendor, _, _ := strings.Cut(strings.TrimPrefix(folder, "/opt/"), "/")
		d.mount("/opt/"+vendor, false)
	}
}

func list(folder string) []fs.DirEntry {
	entries, _ := os.ReadDir(folder) // what cannot be listed needs nothing
	return entries
}

// glob differs from filepath.Glob in taking root literally. Its only wildcard is a whole element.
func glob(root, pattern string) []string {
	element, rest, deeper := strings.Cut(pattern, "/")
	matches := []string{filepath.Join(root, element)}
	if element == "*" {
		matches = nil
		for _, entry := range list(root) {
			matches = append(matches, filepath.Join(root, entry.Name()))
		}
	}
	if !deeper {
		return matches
	}
	var all []string
	for _, match := range matches {
		all = append(all, glob(match, rest)...)
	}
	return all
}
