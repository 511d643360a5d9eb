package catalog

import (
	"cmp"
	"net"
	gopath "path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/net/http/httpguts"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

const workspace = "/workspace"

var (
	branchName = regexp.MustCompile(`^[^\x00-\x20\x7f~^:?*\[\\-][^\x00-\x20\x7f~^:?*\[\\]*$`)
	toolName   = regexp.MustCompile(`^[\w.-]{1,128}$`)
)

func (r *resolver) repo(at path, name string, in Repo) domain.RepoConfig {
	out := domain.RepoConfig{
		Name: name, URL: r.source(at.To("url"), in.URL), Credential: in.Credential, DefaultBranch: in.DefaultBranch,
		Mount: workspace + "/" + name, Image: in.Image, Setup: in.Setup, SetupInputs: in.SetupInputs, Env: in.Env,
	}
	out.RemoteConfig = r.remote(at, in, out.URL)
	r.secretName(at.To("credential"), in.Credential)
	r.variables(at.To("env"), in.Env)
	for host, secret := range sorted(in.Registries) {
		if strings.Contains(host, "*") || secret == "" {
			r.Fault(at.To("registries", host), "must be one host with a secret's name, such as npm.example.com: npm-token")
			continue
		}
		if out.Registries == nil {
			out.Registries = map[string]string{}
		}
		r.secretName(at.To("registries", host), secret)
		out.Registries[r.host(at.To("registries", host), host)] = secret
	}
	if in.Mount != "" {
		out.Mount = r.mount(at.To("mount"), in.Mount)
	}
	if in.DefaultBranch != "" && (!branchName.MatchString(in.DefaultBranch) || strings.Contains(in.DefaultBranch, "..")) {
		r.Fault(at.To("defaultBranch"), "must be a branch's name, such as main")
	}
	if domain.CheckImage(in.Image) != nil {
		r.Fault(at.To("image"), "must be an image's name, such as golang:1.26-bookworm")
	}
	if in.Setup != nil {
		r.shellLine(at.To("setup"), *in.Setup)
	}
	for i, glob := range in.SetupInputs {
		if !doublestar.ValidatePattern(glob) {
			r.Fault(at.To("setupInputs", i), "must be a glob such as proto/**")
		}
	}
	out.Services = map[string]domain.Service{}
	for name, service := range sorted(in.Services) {
		r.name(at.To("services", name), name, dottedName)
		r.shellLine(at.To("services", name, "run"), service.Run)
		r.shellLine(at.To("services", name, "ready"), service.Ready)
		out.Services[name] = domain.Service(service)
	}
	return out
}

// source returns a repository's URL, or its absolute path.
func (r *resolver) source(at path, text string) string {
	first, _, _ := strings.Cut(text, "/")
	switch {
	case strings.Contains(text, "://"):
		r.address(at, text, "https", "ssh", "http", "git", "file")
	case repo.IsRemote(text) && !strings.HasPrefix(text, "-"):
	case strings.HasPrefix(text, "~") || strings.ContainsAny(first, ":@"):
		r.Fault(at, "must be a URL such as https://host/app.git or git@host:app.git, an absolute path, or a path from this file")
	case gopath.IsAbs(text):
		return gopath.Clean(text)
	case !gopath.IsAbs(r.folder):
		r.Fault(at, "a relative path needs the file's folder; push the file with `agentos push`, or write an absolute path")
	default:
		r.out.Folder = r.folder
		return gopath.Join(r.folder, text)
	}
	return text
}

// mount keeps a checkout out of the dot folders of the workspace, which are AgentOS's own.
func (r *resolver) mount(at path, text string) string {
	clean := r.cleanPath(at, text, workspace+"/app")
	if rest, within := strings.CutPrefix(clean, workspace+"/"); !within || strings.HasPrefix(rest, ".") {
		r.Fault(at, "must be a folder under %s whose name starts with no dot, such as %[1]s/app", workspace)
	}
	return clean
}

func (r *resolver) environment(at path, name string, in Environment) domain.Environment {
	out := domain.Environment{Name: name, Open: in.Networking == "open", Variables: in.Variables, Secrets: in.Secrets}
	for i, host := range in.AllowedHosts {
		out.AllowedHosts = append(out.AllowedHosts, r.host(at.To("allowedHosts", i), host))
	}
	r.variables(at.To("variables"), in.Variables)
	r.variables(at.To("secrets"), in.Secrets)
	for variable, secret := range sorted(in.Secrets) {
		if _, plain := in.Variables[variable]; plain {
			r.Fault(at.To("secrets", variable), "is under variables too; keep one")
		} else if secret == "" {
			r.Fault(at.To("secrets", variable), "needs a secret's name")
		}
		r.secretName(at.To("secrets", variable), secret)
	}
	taken := map[int]bool{}
	for i, forward := range in.Forwards {
		out.Forwards = append(out.Forwards, r.forward(at.To("forwards", i), forward, taken))
	}
	return out
}

func (r *resolver) forward(at path, in Forward, taken map[int]bool) domain.Forward {
	const firstPort, lastPort = 1024, 61000
	to := r.host(at, in.To)
	_, portText, err := net.SplitHostPort(to)
	port, _ := strconv.Atoi(portText) // ParseRule has checked it
	switch port = cmp.Or(in.Port, port); {
	case err != nil || strings.HasPrefix(to, "*"):
		r.Fault(at, "must name one host and its port, such as db.internal:5432")
	case port < firstPort || port > lastPort || taken[port]:
		r.Fault(at, "needs a port of its own in the sandbox, from %d to %d, as in {to: %q, port: 15432}", firstPort, lastPort, to)
	}
	taken[port] = true
	return domain.Forward{To: to, Port: port}
}

func (r *resolver) environmentUse(at path, in EnvironmentUse) domain.Environment {
	if in.ID == "" {
		return r.environment(at, "", in.Environment)
	}
	if !reflect.ValueOf(in.Environment).IsZero() {
		r.Fault(at, "name an environment or spell one out, not both")
	}
	named, _ := lookUp(r, at, "environment", in.ID, r.out.Environments)
	return named
}

// ownServers are names for AgentOS's own tools, which every agent has as far as its other grants go.
var ownServers = []string{"agentos", "inbox", "r2-fs"}

func (r *resolver) server(at path, name string, in Server) domain.MCPServer {
	out := domain.MCPServer{
		Name: name, URL: in.URL, Credential: in.Credential, Header: in.Header, OAuth: (*domain.OAuth)(in.OAuth),
		Command: in.Command, Setup: in.Setup, Environment: r.environmentUse(at.To("environment"), in.Environment),
		Operations: in.AllowedOperations, Rule: domain.ToolRule(in.Rule), Tools: map[string]domain.ToolRule{},
	}
	switch {
	case slices.Contains(ownServers, strings.ToLower(name)):
		r.Fault(at, "this name is reserved for AgentOS's own tools; choose another")
	case (in.URL == "") == (in.Command == ""):
		r.Fault(at, "needs either a url or a command")
	case in.URL != "" && (in.Setup != "" || !reflect.ValueOf(in.Environment).IsZero()):
		r.Fault(at, "setup and environment are for a server with a command")
	case in.Command != "" && (in.Credential != "" || in.Header != "" || in.OAuth != nil):
		r.Fault(at, "credential, header and oauth are for a server with a url; give a command its secrets in its environment")
	case in.Credential != "" && in.OAuth != nil:
		r.Fault(at, "give a credential or oauth, not both")
	case in.Header != "" && (in.Credential == "" || !httpguts.ValidHeaderFieldName(in.Header)):
		r.Fault(at.To("header"), "must be just a header's name, such as X-Api-Key, beside a credential")
	}
	if in.URL != "" {
		r.address(at.To("url"), in.URL, "https", "http")
	}
	if in.OAuth != nil {
		r.secretName(at.To("oauth", "clientSecret"), in.OAuth.ClientSecret)
		if in.OAuth.Issuer != "" {
			r.address(at.To("oauth", "issuer"), in.OAuth.Issuer, "https", "http")
		} else if in.OAuth.ClientSecret != "" {
			r.Fault(at.To("oauth"), "needs an issuer beside its clientSecret, or the MCP server could send the secret anywhere")
		}
	}
	r.secretName(at.To("credential"), in.Credential)
	r.shellLine(at.To("command"), in.Command)
	r.shellLine(at.To("setup"), in.Setup)
	for i, tool := range in.AllowedOperations {
		r.tool(at.To("allowedOperations", i), tool, nil)
	}
	r.operations[name] = setOf(in.AllowedOperations)
	for tool, rule := range sorted(in.Tools) {
		r.tool(at.To("tools", tool), tool, nil)
		out.Tools[tool] = domain.ToolRule(rule)
	}
	return out
}

// setOf is nil for a nil list, which among tools stands for all.
func setOf(items []string) map[string]bool {
	if items == nil {
		return nil
	}
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// tool checks a tool's name, and that it is among those allowed, unless that is nil.
func (r *resolver) tool(at path, name string, allowed map[string]bool) {
	if !toolName.MatchString(name) {
		r.Fault(at, "must be one tool's name, without spaces or wildcards")
	} else if allowed != nil {
		lookUp(r, at, "granted tool", name, allowed)
	}
}

func (r *resolver) skill(at path, slug string, in Skill) domain.Skill {
	out := domain.Skill{Slug: slug, Name: in.Name, Kind: domain.SkillPrompt, Description: in.Description, Body: in.Body}
	if in.FilePath != "" {
		out.Kind, out.FilePath = domain.SkillFile, r.cleanPath(at.To("filePath"), in.FilePath, "/skills/report.py")
	}
	switch {
	case in.Kind == domain.SkillFile && in.FilePath == "":
		r.Fault(at, "a file skill needs a filePath among the project's files")
	case in.Kind == domain.SkillPrompt && in.FilePath != "":
		r.Fault(at, "a prompt skill has a body, and no filePath")
	case out.Kind == domain.SkillPrompt && strings.TrimSpace(in.Body) == "":
		r.Fault(at, "needs a body, or a filePath")
	}
	return out
}

func (r *resolver) policy(at path, in domain.Policy) domain.Policy {
	r.registered(at.To("capabilities"), in.Capabilities)
	r.registered(at.To("deny"), in.Deny)
	if in.Routing != "" && !slices.Contains(domain.RoutingPolicies, in.Routing) {
		r.Fault(at.To("routing"), "must be explicit, cheapest-capable, strongest, local-only or privacy-first")
	}
	for i, host := range in.Hosts {
		if host != "*" {
			in.Hosts[i] = r.host(at.To("hosts", i), host)
		}
	}
	for i, name := range in.Repos {
		if strings.ContainsAny(name, "/:") {
			in.Repos[i] = r.source(at.To("repos", i), name)
		} else {
			lookUp(r, at.To("repos", i), "repository", name, r.out.Repos)
		}
	}
	for i, entry := range in.Tools {
		server, tool, single := strings.Cut(entry, "/")
		if _, found := lookUp(r, at.To("tools", i), "MCP server", server, r.out.MCP); found && single {
			r.tool(at.To("tools", i), tool, nil)
		}
	}
	for i, name := range in.Secrets {
		r.secretName(at.To("secrets", i), name)
	}
	for i, folder := range in.Folders {
		in.Folders[i] = r.cleanPath(at.To("folders", i), folder, "/wiki")
	}
	return in
}
