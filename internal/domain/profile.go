package domain

// Profile is one immutable version of an agent: its own settings, with a copy of
// every definition that they name. Its ID is a hash of the rest, so an attempt's
// citation can never come to mean something else.
type Profile struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Title   string `json:"title,omitempty"`
	// Foundation is the prompt that all agents share, and Prompt the role's own.
	Foundation string  `json:"foundation"`
	Prompt     string  `json:"prompt"`
	Skills     []Skill `json:"skills,omitempty"`

	Backend string        `json:"backend,omitempty"`
	Model   string        `json:"model,omitempty"`
	Command string        `json:"command,omitempty"`
	Target  string        `json:"target,omitempty"`
	Runner  string        `json:"runner,omitempty"` // cloud, local or inherit
	Routing RoutingPolicy `json:"routing,omitempty"`
	// Budget holds the limits of a task that names none. Zero fields take the server's defaults.
	Budget Budget `json:"budget,omitzero"`

	// Subscription names the secret with which its harness signs in. The value enters the sandbox.
	Subscription string `json:"subscription,omitempty"`

	// Capabilities are those that it is declared to have. Its grants imply more.
	Capabilities []string       `json:"capabilities,omitempty"`
	Repos        []RepoAccess   `json:"repos,omitempty"`
	Environment  Environment    `json:"environment,omitzero"`
	MCP          []ServerAccess `json:"mcp,omitempty"`
	// WebSearches is how many searches the provider may make for it in one model call.
	WebSearches int `json:"webSearches,omitempty"`
	// Approvals are the outside tools, as server/tool, that it may call without asking.
	Approvals []string `json:"approvals,omitempty"`
	// Files are its folders, besides its home and its goal's shared folder.
	Files         []FolderAccess `json:"files,omitempty"`
	Collaboration []string       `json:"collaboration,omitempty"` // agents or capabilities
	Inbox         bool           `json:"inbox"`
	Memory        MemoryAccess   `json:"memory,omitzero"`
	// Inherits lets a goal give it a repository, hosts and a model. Otherwise nothing below it can add a grant.
	Inherits bool `json:"inherits,omitempty"`
}

// SkillKind says what a skill is made of.
type SkillKind string

// The kinds of skill.
const (
	SkillPrompt SkillKind = "prompt"
	SkillFile   SkillKind = "file"
)

// Skill is a set of instructions, or a file such as a script, that an agent can use by name.
type Skill struct {
	Slug        string    `json:"slug"`
	Name        string    `json:"name,omitempty"`
	Kind        SkillKind `json:"kind"`
	Description string    `json:"description,omitempty"` // when to use it
	Body        string    `json:"body,omitempty"`
	FilePath    string    `json:"filePath,omitempty"` // among the project's files
}

// RepoConfig is a repository as a project declares it.
type RepoConfig struct {
	Name          string `json:"name"`
	URL           string `json:"url"`                     // or an absolute path on the server's machine
	Credential    string `json:"credential,omitempty"`    // a secret's name
	DefaultBranch string `json:"defaultBranch,omitempty"` // empty: the repository's HEAD
	Mount         string `json:"mount"`                   // an absolute path under /workspace
	// Registries maps the host of a private package registry to the secret that the gateway adds to its downloads.
	Registries map[string]string `json:"registries,omitempty"`
	Image      string            `json:"image,omitempty"` // for targets that run containers
	// Setup replaces the detected setup. Empty means none, and nil the detected one.
	Setup       *string            `json:"setup,omitempty"`
	SetupInputs []string           `json:"setupInputs,omitempty"`
	Services    map[string]Service `json:"services,omitempty"`
	Env         map[string]string  `json:"env,omitempty"`
	RemoteConfig
}

// RepoAccess is an agent's use of a repository. Its Mount may differ from the project's.
type RepoAccess struct {
	RepoConfig
	Write bool `json:"write"`
}

// Environment is the network and the variables that a sandbox gets.
type Environment struct {
	Name string `json:"name,omitempty"`
	// Open reaches every public address. Otherwise only AllowedHosts are reachable.
	Open         bool              `json:"open,omitempty"`
	AllowedHosts []string          `json:"allowedHosts,omitempty"`
	Variables    map[string]string `json:"variables,omitempty"`
	// Secrets maps a variable to the secret whose value it gets. Such a value enters the sandbox.
	Secrets  map[string]string `json:"secrets,omitempty"`
	Forwards []Forward         `json:"forwards,omitempty"`
}

// Forward carries a port on a sandbox's loopback to a host that does not speak HTTP.
type Forward struct {
	To   string `json:"to"`   // host:port
	Port int    `json:"port"` // from 1024 to 61000
}

// FolderAccess is what an agent may do in one folder of its project's files, and below it.
type FolderAccess struct {
	Path   string `json:"path"` // clean and absolute
	Read   bool   `json:"read,omitempty"`
	Write  bool   `json:"write,omitempty"`
	Delete bool   `json:"delete,omitempty"`
}

// MemoryAccess names the scopes of memory that an agent may use: user, project or organization.
type MemoryAccess struct {
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Confidential lets it read such entries of those scopes too.
	Confidential bool `json:"confidential,omitempty"`
}
