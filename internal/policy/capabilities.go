package policy

import (
	"slices"

	"agentos/internal/domain"
)

// The capabilities that grants imply.
const (
	codeRead        = "code.read"
	codeWrite       = "code.write"
	networkHost     = "network.host"
	networkOpen     = "network.open"
	networkForward  = "network.forward"
	networkRegistry = "network.registry"
	networkSearch   = "network.search"
	secretExpose    = "secret.expose"
	filesRead       = "files.read"
	filesWrite      = "files.write"
	filesDelete     = "files.delete"
	inboxUse        = "inbox.use"
	modelCall       = "model.call"
	delegate        = "delegate"
	standing        = "tool.standing"
	memoryRead      = string(domain.GrantMemoryRead)
	memoryPropose   = string(domain.GrantMemoryPropose)
	confidential    = string(domain.GrantConfidential)
	toolPrefix      = "tool."
)

func implied(name, description string) domain.Capability {
	return domain.Capability{Name: name, Description: description, Implied: true}
}

// Capabilities is the built-in registry. A project may add competences of its own.
var Capabilities = []domain.Capability{
	implied(codeRead, "Read a repository"),
	implied(codeWrite, "Change a repository, on a branch of its own"),
	implied(networkHost, "Reach named hosts"),
	implied(networkOpen, "Reach every public address"),
	implied(networkForward, "Reach a host and port that is not HTTP"),
	implied(networkRegistry, "Download from a private registry, with its credential added on the way"),
	implied(networkSearch, "Have the model's provider search the web"),
	implied(secretExpose, "Hold a secret's value in a variable"),
	implied(filesRead, "List and read the project's files"),
	implied(filesWrite, "Write the project's files"),
	implied(filesDelete, "Delete the project's files"),
	implied(inboxUse, "Ask and message the operator"),
	implied(modelCall, "Call a model"),
	implied(delegate, "Hand work to another agent"),
	implied(memoryRead, "Be told entries of memory, and search it"),
	implied(memoryPropose, "Propose entries of memory"),
	implied(confidential, "Read confidential entries of memory"),
	implied(toolPrefix+string(domain.ReadOnly), "Call outside tools that change nothing"),
	implied(toolPrefix+string(domain.Reversible), "Call outside tools whose effect can be undone"),
	implied(toolPrefix+string(domain.External), "Call outside tools whose effect others can see"),
	implied(toolPrefix+string(domain.Financial), "Call outside tools that move money"),
	implied(toolPrefix+string(domain.Privileged), "Call outside tools that change access or settings"),
	implied(toolPrefix+string(domain.Destructive), "Call outside tools that destroy something"),
	implied(standing, "Call outside tools under a standing approval"),
	outwardCapability(GitPush, "Have work pushed to a remote, on a branch of its own"),
	outwardCapability(GitHubRead, "Read a repository's issues, pull requests and checks"),
	outwardCapability(GitHubOpen, "Have a pull request opened and kept up to date"),
	outwardCapability(GitHubComment, "Have the outcome written on an issue or a pull request"),
	outwardCapability(GitHubMerge, "Have a pull request merged, where the repository's entry says so"),
	{Name: "git.commit", Description: "Record work as commits"},
	{Name: "tests.run", Description: "Run a project's tests"},
	{Name: "browser.inspect", Description: "Look at pages in a browser"},
	{Name: "plan.create", Description: "Turn an outcome into a plan"},
	{Name: "plan.review", Description: "Judge a plan"},
	{Name: "spec.write", Description: "Write a specification"},
	{Name: "code.review", Description: "Judge a change to code"},
	{Name: "artifact.review", Description: "Judge a result against its criteria"},
	{Name: "docs.write", Description: "Keep documentation true"},
	{Name: "content.write", Description: "Write for publication"},
	{Name: "bug.diagnose", Description: "Find the cause of a fault"},
	{Name: "support.read", Description: "Read and route support conversations"},
	{Name: "goal.orchestrate", Description: "Choose a goal's next action"},
}

// Registered reports whether name is a built-in capability.
func Registered(name string) bool {
	return slices.ContainsFunc(Capabilities, func(c domain.Capability) bool { return c.Name == name })
}
