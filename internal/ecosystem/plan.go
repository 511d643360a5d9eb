// Package ecosystem works out how to install a repository's dependencies in a
// sandbox, from its tracked files alone. It runs nothing.
package ecosystem

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"agentos/internal/domain"
)

// home is HOME in every sandbox: the only writable place outside the checkout that is kept.
const home = "/workspace/.home"

// Plan says how to prepare one checkout. The zero Plan prepares nothing.
type Plan struct {
	// Names are shown to the operator: "go", "node (pnpm)".
	Names []string
	// Prelude runs before Setup, or before the operator's own setup command. It needs no
	// network, exits on failure, and leaves the shell's options and directory as they were.
	Prelude string
	// Setup is a script for sh, run in the checkout. It fails when a download fails, but not
	// when the project does not compile, and it still works after a dependency was added.
	Setup string
	// Hosts are the exact registry hosts that Setup needs.
	Hosts []string
	// Path holds absolute folders to put before PATH. Like Env, it applies to every command.
	Path []string
	Env  map[string]string
	// Programs must be on the operator's PATH for Prelude and Setup to work.
	Programs []string
	// SourceSafe means that what Setup leaves cannot carry stale project code, although it reads sources.
	SourceSafe bool
	// SafeExtensions promises the same for just the files with these extensions, so that
	// a Go service with a web folder is not set up again after every edit to a Go file.
	SafeExtensions []string
}

// Detect returns the plan for a tree that is checked out at dir in the sandbox. A manifest
// that does not parse is no error: the package manager explains that better.
func Detect(tree Tree, dir string) (Plan, error) {
	if !path.IsAbs(dir) || strings.Contains(dir, ":") {
		return Plan{}, domain.Problemf(domain.CodeInvalid, "the checkout path %q cannot be put on PATH", dir).
			Then("Give the repository a name without a colon, under an absolute folder.")
	}
	repo := &repository{Tree: tree, dir: dir}
	// Python comes last because building an extension may need the other toolchains' results.
	parts := []Plan{planGo(repo), planNode(repo), planRust(repo)}
	alone := !slices.ContainsFunc(parts, func(p Plan) bool { return len(p.Names) > 0 })
	plan := combine(append(parts, planPython(repo, alone)))
	lendBrowser(repo, &plan)
	if repo.err != nil {
		return Plan{}, repo.err
	}
	return plan, nil
}

func combine(parts []Plan) Plan {
	parts = slices.DeleteFunc(parts, func(p Plan) bool { return len(p.Names) == 0 })
	if len(parts) == 0 {
		return Plan{}
	}
	all := Plan{Setup: "set -e\n", Env: map[string]string{}, SourceSafe: true}
	for _, part := range parts {
		all.Names = appendNew(all.Names, part.Names...)
		all.Prelude += part.Prelude
		all.Setup += part.Setup
		all.Hosts = appendNew(all.Hosts, part.Hosts...)
		all.Path = appendNew(all.Path, part.Path...)
		all.Programs = appendNew(all.Programs, part.Programs...)
		all.SourceSafe = all.SourceSafe && part.SourceSafe
		all.SafeExtensions = appendNew(all.SafeExtensions, part.SafeExtensions...)
		maps.Copy(all.Env, part.Env)
	}
	return all
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// script returns commands as lines that run in a folder of the checkout.
func script(folder string, commands ...string) string {
	if folder == "." {
		return strings.Join(commands, "\n") + "\n"
	}
	return "(\n  cd " + quote("./"+folder) + "\n  " + strings.Join(commands, "\n  ") + "\n)\n"
}

// quote makes one shell word of text that came from the repository.
func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangPOSIX)
	if err != nil { // control characters, which no usable name or version has
		return "''"
	}
	return quoted
}
