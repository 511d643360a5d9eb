package domain

// Workspace describes what builders and checks alike find in their sandbox. All
// of it derives from the operator and the approved base, never from an agent's work.
type Workspace struct {
	Repo       Repo               `json:"repo"`
	Base       string             `json:"base"` // the approved commit
	Submodules []Submodule        `json:"submodules,omitempty"`
	Setup      Setup              `json:"setup"`
	Services   map[string]Service `json:"services,omitempty"`
	Env        map[string]string  `json:"env,omitempty"`
	Toolchain  Toolchain          `json:"toolchain"`
}

// Repo names a repository and the control plane's mirror of it.
type Repo struct {
	ID     string `json:"id"`     // the mirror
	Name   string `json:"name"`   // the checkout's folder in a sandbox
	Source string `json:"source"` // a path on the server's machine, or a URL
	Local  bool   `json:"local"`  // Source is a path, which receives the result's branch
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
