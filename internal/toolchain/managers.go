package toolchain

import "path/filepath"

// manager is a version manager, whose whole folder is needed by its shims, and by a repository that pins a version.
type manager struct {
	variable string // names its folder, and is set in the sandbox
	inHome   string // its folder by default
	versions string // the pattern of the installations in it
	choice   string // the file in it that picks the default version
	client   string // for one that is never on the PATH itself, the program that uses it
}

var managers = []manager{
	{variable: "PYENV_ROOT", inHome: ".pyenv", versions: "versions/*", choice: "version"},
	{variable: "RBENV_ROOT", inHome: ".rbenv", versions: "versions/*", choice: "version"},
	{variable: "NODENV_ROOT", inHome: ".nodenv", versions: "versions/*", choice: "version"},
	{variable: "NVM_DIR", inHome: ".nvm", versions: "versions/node/*"},
	{variable: "FNM_DIR", inHome: ".local/share/fnm", versions: "node-versions/*/installation"},
	{variable: "GOENV_ROOT", inHome: ".goenv", versions: "versions/*", choice: "version"},
	{variable: "VOLTA_HOME", inHome: ".volta", versions: "tools/image/node/*", choice: "tools/user/platform.json"},
	{variable: "ASDF_DATA_DIR", inHome: ".asdf", versions: "installs/*/*"},
	{variable: "MISE_DATA_DIR", inHome: ".local/share/mise", versions: "installs/*/*"},
	{variable: "SDKMAN_CANDIDATES_DIR", inHome: ".sdkman/candidates", versions: "*/*"},
	{variable: "RUSTUP_HOME", inHome: ".rustup", versions: "update-hashes/*", choice: "settings.toml", client: "rustup"},
	{variable: "UV_PYTHON_INSTALL_DIR", inHome: ".local/share/uv/python", versions: "*", client: "uv"},
}

// homeVariables name installations that tools find by variable and not by PATH.
var homeVariables = []string{"GOROOT", "JAVA_HOME", "DOTNET_ROOT", "ASDF_DIR", "PLAYWRIGHT_BROWSERS_PATH"}

type installedManager struct {
	manager
	root  string
	names []string // root, and root with links resolved
}

func (d *discovery) findManagers() {
	for _, m := range managers {
		if root := d.folder(m.variable, m.inHome); root != "" && d.exists(root) {
			d.managers = append(d.managers, installedManager{m, root, d.names(root)})
		}
	}
}

func (d *discovery) managerOf(path string) *installedManager {
	for i, m := range d.managers {
		if withinAny(path, m.names) {
			return &d.managers[i]
		}
	}
	return nil
}

func (d *discovery) addManager(m *installedManager) {
	if d.result.Env[m.variable] != "" || !d.mount(m.root, true) {
		return
	}
	d.mount(d.resolve(m.root), true)
	d.result.Env[m.variable] = m.root
	if m.choice != "" {
		d.stamp(filepath.Join(m.root, m.choice))
	}
	for _, version := range glob(m.root, m.versions) {
		d.stamp(version)
		d.hideIn(version, prefixCredentials)
	}
}

// addUnlisted adds the installations that the PATH does not lead to.
func (d *discovery) addUnlisted() {
	for i, m := range d.managers {
		for _, folder := range d.result.Path {
			if m.client != "" && d.exists(folder, m.client) {
				d.addManager(&d.managers[i])
				break
			}
		}
	}
	for _, variable := range homeVariables {
		if root := d.folder(variable, ""); root != "" && d.mount(root, true) {
			d.result.Env[variable] = root
		}
	}
}
