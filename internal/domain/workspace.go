package domain

import (
	"maps"
	"slices"
	"strings"
)

// Workspace describes what builders and checks alike find in their sandbox. All
// of it derives from the operator and the approved bases, never from an agent's work.
type Workspace struct {
	// Checkouts may be none. Agents start in the first, and checks run there.
	Checkouts []Checkout `json:"checkouts"`
	// Attached are the attachments that are there before any work, as part of the base.
	Attached  Attachments `json:"attached,omitempty"`
	Toolchain Toolchain   `json:"toolchain"`
}

// Checkout is one repository in a workspace.
type Checkout struct {
	Repo  Repo   `json:"repo"`
	Mount string `json:"mount"` // its path in a sandbox
	Base  string `json:"base"`  // the approved commit
	// Follows is the branch that Base was the tip of, if the goal is to keep up with it.
	Follows string `json:"follows,omitempty"`
	// Write says that changes to it are kept. Otherwise they go with the sandbox.
	Write bool `json:"write"`
	// Remote is where its work is pushed, if anywhere.
	Remote *Destination `json:"remote,omitempty"`
	// Lent says that a template gives it to those of its steps' agents that inherit.
	Lent       bool               `json:"lent,omitempty"`
	Submodules []Submodule        `json:"submodules,omitempty"`
	Image      string             `json:"image,omitempty"` // for targets that run containers
	Setup      Setup              `json:"setup"`
	Services   map[string]Service `json:"services,omitempty"`
	Env        map[string]string  `json:"env,omitempty"`
}

// Commits holds one commit of each repository, by the repository's name. Treat it as immutable.
type Commits map[string]string

// Bases returns the commits that the work starts from.
func (w Workspace) Bases() Commits {
	bases := Commits{}
	for _, checkout := range w.Checkouts {
		bases[checkout.Repo.Name] = checkout.Base
	}
	return bases
}

// With returns c with the commits of other in place of its own.
func (c Commits) With(other Commits) Commits {
	merged := Commits{}
	maps.Copy(merged, c)
	maps.Copy(merged, other)
	return merged
}

// Digest names the commits as a whole. That of a single commit is its id.
func (c Commits) Digest() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, name, c[name])
	}
	if len(c) == 1 {
		return parts[1]
	}
	return Hash(parts...)
}

// Repo names a repository and the control plane's mirror of it.
type Repo struct {
	ID       string `json:"id"`                 // the mirror
	Name     string `json:"name"`               // the project's name for it, or else its folder's
	Declared bool   `json:"declared,omitempty"` // by the project
	Source   string `json:"source"`             // a path on the server's machine, or a URL
	Local    bool   `json:"local"`              // Source is a path, which receives the result's branch
}

// UploadScheme starts the Source of a repository on a machine that the server cannot reach.
const UploadScheme = "upload://"

// Uploaded reports that its commits were sent to the server, so that nothing can be fetched from it or pushed to it.
func (r Repo) Uploaded() bool { return strings.HasPrefix(r.Source, UploadScheme) }

// Resource is what grants call the repository.
func (r Repo) Resource() string {
	if r.Declared {
		return r.Name
	}
	return r.Source
}

// Submodule is a nested repository of the base.
type Submodule struct {
	Path   string `json:"path"`             // from the top of the checkout
	Parent string `json:"parent,omitempty"` // the Path of the submodule that holds it
	RepoID string `json:"repoId"`
}

// Setup installs a repository's dependencies. Its result is cached.
type Setup struct {
	Ecosystems []string `json:"ecosystems,omitempty"`
	// Prelude runs before Command, to give it somewhere to install to.
	Prelude  string   `json:"prelude,omitempty"`
	Command  string   `json:"command,omitempty"`
	Custom   bool     `json:"custom,omitempty"`   // Command is the operator's, and was not detected
	Programs []string `json:"programs,omitempty"` // what it needs on PATH
	// Inputs are globs of files, beyond manifests and lockfiles, whose change runs it again.
	Inputs []string `json:"inputs,omitempty"`
	// SourceSafe says that nothing it leaves behind can go stale when sources change.
	SourceSafe bool `json:"sourceSafe,omitempty"`
	// SafeExtensions says the same of just the files with these extensions.
	SafeExtensions []string          `json:"safeExtensions,omitempty"`
	Hosts          []string          `json:"hosts,omitempty"` // the registry preset
	Path           []string          `json:"path,omitempty"`
	Env            map[string]string `json:"env,omitempty"`
}

// Service is a program, such as a database, that runs beside builders and checks.
type Service struct {
	Run   string `json:"run"`
	Ready string `json:"ready,omitempty"` // repeated until it exits with 0
}

// FileChange is one path that differs between two commits. A binary file has no lines.
type FileChange struct {
	Path           string
	Status         string // added, modified or deleted
	Added, Removed int
}
