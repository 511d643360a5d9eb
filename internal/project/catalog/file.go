package catalog

import "agentos/internal/domain"

// File is agentos.yml. Package yamldoc explains the tags.
type File struct {
	Project            string                       `json:"project" required:"true" aka:"slug" doc:"The project's slug."`
	Name               string                       `json:"name" aka:"title" doc:"Default: the slug."`
	Policy             domain.Policy                `json:"policy" doc:"Narrows what any agent of the project can be granted. A list that is left out sets no limit, and an empty one allows nothing."`
	DailyBudget        domain.Money                 `json:"dailyBudget" aka:"budget" doc:"The most that the project may spend in a day, in dollars."`
	Capabilities       map[string]string            `json:"capabilities" doc:"The project's own competences, each with its description."`
	FoundationalPrompt string                       `json:"foundationalPrompt" doc:"Replaces the prompt that all agents share."`
	Repos              map[string]Repo              `json:"repos" aka:"repositories"`
	Environments       map[string]Environment       `json:"environments" aka:"env"`
	MCP                map[string]Server            `json:"mcp" aka:"mcpServers mcpConnections servers" doc:"Outside servers of tools."`
	Skills             map[string]Skill             `json:"skills"`
	Agents             map[string]Agent             `json:"agents" doc:"An entry named like a built-in agent extends it, key by key."`
	Templates          map[string]Template          `json:"templates" listedBy:"id" doc:"Chains of cards. An entry named like a built-in one extends it, key by key."`
	Criteria           map[string]StandingCriterion `json:"criteria" aka:"checks evaluators" doc:"What every goal on a repository must meet, besides its own criteria."`
	GoalTemplates      map[string]GoalTemplate      `json:"goalTemplates" aka:"goals" doc:"Goals for triggers and automations to start."`
	Triggers           map[string]Trigger           `json:"triggers" aka:"webhooks" doc:"Work that a webhook starts."`
	Automations        map[string]Automation        `json:"automations" aka:"schedules" doc:"Work that the clock starts."`
}

// Repo is a repository that agents can be granted.
type Repo struct {
	URL           string             `json:"url" required:"true" short:"true" aka:"remoteUrl path" doc:"A git URL, or a path on the server's machine. A relative one starts at this file."`
	Credential    string             `json:"credential" aka:"token secret credentialSecretId" doc:"A secret's name, never its value."`
	DefaultBranch string             `json:"defaultBranch" aka:"branch ref" doc:"Default: the repository's HEAD."`
	Mount         string             `json:"mount" aka:"mountPath" doc:"Default: /workspace/<name>."`
	Image         string             `json:"image" doc:"The image of its sandboxes on Docker and Kubernetes. Default: the target's, or the official one of its language."`
	Setup         *string            `json:"setup" doc:"A shell line that replaces the detected setup. Empty text means none."`
	Registries    map[string]string  `json:"registries" doc:"Maps a private package registry's host to the name of the secret that is added to downloads from it."`
	SetupInputs   []string           `json:"setupInputs" doc:"Globs of files whose change runs setup again."`
	Services      map[string]Service `json:"services" doc:"Programs that run beside agents and checks."`
	Env           map[string]string  `json:"env" aka:"variables" doc:"Plain variables for agents and checks."`
	SSHKey        string             `json:"sshKey" aka:"deployKey key" doc:"The name of the secret that holds a private key, for an SSH url."`
	HostKeys      []string           `json:"hostKeys" aka:"knownHosts hostKey" doc:"The SSH host's public keys. Default: those in the server's own known_hosts."`
	Push          *bool              `json:"push" doc:"Pushes work that is ready to a branch there, where CI runs it with its secrets. Default: true for a url with a credential, a key or an App."`
	PR            bool               `json:"pr" aka:"pullRequest pullRequests" doc:"Also opens a pull request."`
	GitHub        GitHub             `json:"github"`
}

// Service is a program, such as a database, that a repository needs.
type Service struct {
	Run   string `json:"run" required:"true" short:"true" aka:"command"`
	Ready string `json:"ready" doc:"Repeated until it exits with 0."`
}

// Environment is a sandbox's network and variables.
type Environment struct {
	Networking   string            `json:"networking" enum:"limited open" doc:"limited, the default, reaches only allowedHosts. open reaches every public address too."`
	AllowedHosts []string          `json:"allowedHosts" aka:"hosts" doc:"Such as example.com, *.example.com or example.com:8443."`
	Variables    map[string]string `json:"variables" aka:"env vars"`
	Secrets      map[string]string `json:"secrets" doc:"Maps a variable to a secret's name. The value enters the sandbox."`
	Forwards     []Forward         `json:"forwards" doc:"Hosts that do not speak HTTP, reached on the sandbox's loopback."`
}

// Forward carries a loopback port to a host.
type Forward struct {
	To   string `json:"to" required:"true" short:"true" aka:"host" doc:"host:port"`
	Port int    `json:"port" doc:"In the sandbox, from 1024 to 61000. Default: the host's."`
}

// EnvironmentUse names an environment, or spells one out.
type EnvironmentUse struct {
	ID string `json:"id" short:"true" doc:"An environment's name."`
	Environment
}

// Server is an outside MCP server.
type Server struct {
	URL               string          `json:"url" doc:"Of a server that speaks streamable HTTP."`
	Credential        string          `json:"credential" aka:"token secret credentialSecretId" doc:"The name of the secret that is sent as a bearer token."`
	Header            string          `json:"header" doc:"Sends the credential as this header's whole value instead."`
	OAuth             *OAuth          `json:"oauth" doc:"Signs in with OAuth. Write {} to discover everything from the server."`
	Command           string          `json:"command" aka:"args" doc:"A shell line that speaks MCP on its stdio, in a sandbox of its own."`
	Setup             string          `json:"setup" doc:"A shell line that installs the command."`
	Environment       EnvironmentUse  `json:"environment" aka:"env" doc:"Of the command."`
	AllowedOperations []string        `json:"allowedOperations" aka:"operations" doc:"The only tools that any agent can be granted. Default: all."`
	Tools             map[string]Rule `json:"tools" doc:"Rules for single tools."`
	Rule
}

// OAuth is how the operator signs in to a server.
type OAuth struct {
	ClientID     string   `json:"clientId"`
	ClientSecret string   `json:"clientSecret" doc:"A secret's name, never its value."`
	Issuer       string   `json:"issuer" doc:"The authorization server that the client is registered with. Needed with a clientSecret."`
	Scopes       []string `json:"scopes"`
}

// Rule classifies and bounds calls.
type Rule struct {
	Class domain.MutationClass `json:"class" short:"true" enum:"read reversible external financial privileged destructive" doc:"How much harm a call can do. Above reversible it waits for approval."`
	Rate  int                  `json:"rate" doc:"Calls a minute, by all of the project's agents."`
	Calls int                  `json:"calls" doc:"Calls in one run."`
	Cost  domain.Money         `json:"cost" aka:"costUsd price" doc:"Dollars for one call, booked against the run's budget."`
}

// Skill is instructions, or a file, that an agent can use by name.
type Skill struct {
	Name        string           `json:"name" aka:"title"`
	Kind        domain.SkillKind `json:"kind" enum:"prompt file" doc:"Default: file if there is a filePath, else prompt."`
	Description string           `json:"description" doc:"When to use it."`
	Body        string           `json:"body" aka:"prompt"`
	FilePath    string           `json:"filePath" aka:"file path" doc:"A path among the project's files."`
}

// Agent is a role and all that it is granted.
type Agent struct {
	Title              string               `json:"title" aka:"name description"`
	Backend            string               `json:"backend" enum:"claude-code codex grok opencode acp command managed" doc:"Default: command if there is one."`
	Model              string               `json:"model"`
	Command            string               `json:"command" doc:"The shell line that the command or acp backend runs."`
	Target             string               `json:"target" doc:"Where its sandboxes run."`
	Runner             string               `json:"runner" enum:"cloud local inherit" aka:"runnerPreference"`
	Routing            domain.RoutingPolicy `json:"routing" enum:"explicit cheapest-capable strongest local-only privacy-first" aka:"routingPolicy" doc:"How its backend, model and target are chosen, where it names none."`
	Budget             Budget               `json:"budget" doc:"The limits of a task that names none: dollars, or each limit by name."`
	Subscription       string               `json:"subscription" doc:"The name of a secret that holds your Claude or ChatGPT subscription's token. The value enters the sandbox."`
	Capabilities       []string             `json:"capabilities" doc:"Its competences. Its grants imply more."`
	Skills             []string             `json:"skills" aka:"skillIds"`
	Repos              []RepoUse            `json:"repos" aka:"repoAccess"`
	Environment        EnvironmentUse       `json:"environment" aka:"env environmentId" doc:"Default: no network and no variables."`
	WebSearches        int                  `json:"webSearches" aka:"webSearch" doc:"Lets Anthropic search the web for it, at most this often in one model call. Default: never."`
	MCP                []ServerUse          `json:"mcp" aka:"mcpConnectionIds tools"`
	Approvals          []string             `json:"approvals" doc:"Outside tools, as server/tool, that it may call without asking."`
	Files              []Folder             `json:"files" aka:"filesystemGrants folders" doc:"Its folders among the project's files, besides /agents/<name>."`
	Collaboration      []string             `json:"collaboration" aka:"collaborationList" doc:"The agents or capabilities that it may hand work to."`
	Inbox              *bool                `json:"inbox" aka:"inboxAccess" doc:"Whether it may ask and message the operator. Default: true."`
	Memory             Memory               `json:"memory"`
	Inherits           bool                 `json:"inherits" doc:"Lets a goal give it a repository, hosts and a model, and a template its repository."`
	FoundationalPrompt string               `json:"foundationalPrompt" doc:"Replaces the project's."`
	Prompt             string               `json:"prompt" aka:"rolePrompt instructions"`
}

// Budget holds a task's limits.
type Budget struct {
	Cost      domain.Money    `json:"cost" short:"true" aka:"costUsd usd" doc:"In dollars."`
	Tokens    int64           `json:"tokens" aka:"maxTokens"`
	Time      domain.Duration `json:"time" aka:"timeout"`
	Attempts  int             `json:"attempts" aka:"maxAttempts" doc:"How many may fail."`
	CheckTime domain.Duration `json:"checkTime" aka:"checkTimeout" doc:"Bounds one run of one check."`
	Compute   domain.Duration `json:"compute" aka:"maxCompute" doc:"The time of all its sandboxes together."`
	Outside   domain.Money    `json:"outside" aka:"outsideBudget" doc:"The dollars of its cost that outside tools may take."`
}

// RepoUse grants a repository.
type RepoUse struct {
	ID          string `json:"id" required:"true" short:"true" aka:"name repo repoId"`
	Permissions string `json:"permissions" enum:"git-read git-write" aka:"write access" doc:"Default: git-read."`
	Mount       string `json:"mount" aka:"mountPath" doc:"Default: the repository's."`
}

// ServerUse grants an MCP server.
type ServerUse struct {
	ID    string   `json:"id" required:"true" short:"true" aka:"name server"`
	Tools []string `json:"tools" aka:"allowedOperations" doc:"Default: all that the server allows."`
}

// Folder grants a folder, and all below it.
type Folder struct {
	Path  string   `json:"path" required:"true" short:"true" aka:"folderPath"`
	Allow []string `json:"allow" enum:"read write delete" aka:"permissions canRead canWrite canDelete" doc:"Default: read."`
}

// Memory names the scopes of memory that an agent may use.
type Memory struct {
	Read         []string `json:"read" enum:"user project organization"`
	Write        []string `json:"write" enum:"user project organization" doc:"Those for which it may propose entries."`
	Confidential bool     `json:"confidential" doc:"It may read confidential entries too."`
}
