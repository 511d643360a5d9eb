package ecosystem

import (
	"bytes"
	"path"
	"slices"
)

func planGo(repo *repository) Plan {
	modules := limited(repo.folders(named("go.mod")))
	if len(modules) == 0 {
		return Plan{}
	}
	plan := Plan{
		Names: []string{"go"},
		// The module proxy redirects to storage.googleapis.com for large modules and toolchains.
		Hosts: []string{"proxy.golang.org", "sum.golang.org", "storage.googleapis.com"},
		Path:  []string{home + "/go/bin"},
		// -count=1 keeps verdicts out of the build cache; -modcacherw lets the layer be deleted.
		// They are not in the variable GOFLAGS, which Makefiles put on go build's command line.
		Prelude:  `mkdir -p "$HOME/.config/go" && echo 'GOFLAGS=-count=1 -modcacherw' >"$HOME/.config/go/env" || exit` + "\n",
		Programs: []string{"go"},
		// The build cache is keyed by content.
		SourceSafe:     true,
		SafeExtensions: []string{".go"},
	}
	for _, module := range modules {
		var commands []string
		if !isVendored(repo, module) {
			commands = append(commands, "go mod download")
		}
		commands = append(commands, "go test -exec=true ./... >/dev/null 2>&1 || true # compiles the tests, runs none")
		if usesRaceDetector(repo, module) {
			commands = append(commands, "go test -race -exec=true ./... >/dev/null 2>&1 || true")
		}
		plan.Setup += script(module, commands...)
	}
	return plan
}

// usesRaceDetector matters because -race shares nothing with a plain build, not even the standard library.
func usesRaceDetector(repo *repository, module string) bool {
	return slices.ContainsFunc([]string{"Makefile", "Makefile.common", "GNUmakefile", "justfile", "Taskfile.yml"}, func(name string) bool {
		return bytes.Contains(repo.read(module, name), []byte(" -race"))
	})
}

func isVendored(repo *repository, module string) bool {
	for folder := module; folder != "."; {
		if folder = path.Dir(folder); repo.has(folder, "go.work") && repo.has(folder, "vendor/modules.txt") {
			return true
		}
	}
	return repo.has(module, "vendor/modules.txt")
}
