package ecosystem

import (
	"path"
	"slices"
	"strings"
)

var manifestNames = []string{
	"go.mod", "go.sum", "go.work", "go.work.sum", ".go-version",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc", ".nvmrc", ".node-version",
	"pnpm-lock.yaml", "pnpm-workspace.yaml", ".pnpmfile.cjs", "yarn.lock", ".yarnrc", ".yarnrc.yml",
	"bun.lock", "bun.lockb", "bunfig.toml",
	"pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml",
	"Pipfile", "Pipfile.lock", "pdm.lock", "pip.conf", ".python-version",
	"Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml",
	".tool-versions", "mise.toml", ".mise.toml",
	// No setup is detected for these, but the operator's own command depends on them.
	"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "libs.versions.toml",
	"Gemfile", "Gemfile.lock", "composer.json", "composer.lock",
}

// IsManifest reports whether a tracked file decides what setup installs: a manifest, a lockfile,
// package-manager settings or a toolchain version file.
func IsManifest(file string) bool {
	name, parent := path.Base(file), path.Base(path.Dir(file))
	switch {
	case slices.Contains(manifestNames, name), isRequirements(name):
		return true
	case parent == "requirements":
		return path.Ext(name) == ".txt" || path.Ext(name) == ".in"
	case parent == ".cargo":
		return name == "config.toml" || name == "config"
	case parent == "vendor":
		return name == "modules.txt"
	case parent == "patches": // applied to dependencies by pnpm, yarn and patch-package
		return path.Ext(name) == ".patch"
	}
	return strings.HasPrefix(name, "constraints") && path.Ext(name) == ".txt"
}

func isRequirements(name string) bool {
	stem, ok := strings.CutSuffix(name, ".txt")
	return ok && (strings.HasPrefix(stem, "requirements") || strings.HasSuffix(stem, "requirements"))
}
