package ecosystem

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// npmPrefix takes global installs, since the operator's toolchain is read-only.
const npmPrefix = home + "/.npm-global"

// nodeLockfiles are in order of precedence: a stray package-lock.json is the usual accident.
var nodeLockfiles = []struct{ name, manager string }{
	{"pnpm-lock.yaml", "pnpm"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"yarn.lock", "yarn"},
	{"package-lock.json", "npm"}, {"npm-shrinkwrap.json", "npm"},
}

var (
	// Only a version is taken from a pin, never a URL or a path.
	managerPin      = regexp.MustCompile(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)`)
	pnpmLockVersion = regexp.MustCompile(`lockfileVersion: *['"]?(\d+\.\d+)`)
	pnpmForLock     = map[string]string{"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8"}
	berryLock       = regexp.MustCompile(`(?m)^__metadata:\s+version: (\d+)`)
)

type nodeProject struct {
	folder   string
	manifest gjson.Result
	manager  string
	version  string   // of the manager; empty unless pinned
	locked   bool     // the manager's lockfile is tracked
	members  []string // workspace globs
	outsider bool     // lies below a workspace without belonging to it
}

func planNode(repo *repository) Plan {
	projects := nodeProjects(repo)
	if len(projects) == 0 {
		return Plan{}
	}
	plan := Plan{
		// node-gyp takes its headers from nodejs.org.
		Hosts: []string{"registry.npmjs.org", "nodejs.org"},
		Env: map[string]string{
			"NPM_CONFIG_PREFIX": npmPrefix, "NPM_CONFIG_AUDIT": "false", "NPM_CONFIG_FUND": "false",
			"NPM_CONFIG_UPDATE_NOTIFIER": "false", "COREPACK_ENABLE_DOWNLOAD_PROMPT": "0",
			"TERM":  "xterm", // on a dumb terminal, readline ignores the keys that tests of prompts send
			"HUSKY": "0",     // git hooks have no place in a layer
		},
	}
	for _, project := range projects {
		plan.Names = appendNew(plan.Names, "node ("+project.manager+")")
		plan.Path = append(plan.Path, path.Join(repo.dir, project.folder, "node_modules/.bin"))
		plan.Setup += script(project.folder, append(project.skipBrowsers(), project.install(repo)...)...)
		if project.manager != "bun" {
			plan.Programs = appendNew(plan.Programs, "node", "npm")
		}
		if project.manager == "yarn" {
			plan.Hosts = appendNew(plan.Hosts, "registry.yarnpkg.com")
			// Yarn 2 and later ignore HTTPS_PROXY unless their settings refer to it.
			plan.Prelude = `echo 'httpsProxy: "${HTTPS_PROXY:-}"' >"$HOME/.yarnrc.yml" || exit` + "\n"
		}
	}
	plan.Path = append(plan.Path, npmPrefix+"/bin")
	usePinnedNode(repo, projects, &plan)
	// npx refuses a prefix that does not exist.
	plan.Prelude += "mkdir -p " + npmPrefix + "/lib || exit\n"
	return plan
}

func nodeProjects(repo *repository) []nodeProject {
	var projects []nodeProject
	for _, folder := range repo.folders(named("package.json")) {
		if slices.ContainsFunc(projects, func(p nodeProject) bool { return p.hasMember(folder) }) {
			continue
		}
		project := readNodeProject(repo, folder)
		nested := false
		for _, outer := range projects {
			if below(outer.folder, folder) {
				nested = true
				project.outsider = project.outsider || len(outer.members) > 0
			}
		}
		if !nested || project.locked || !project.outsider && project.hasDependencies() {
			projects = append(projects, project)
		}
	}
	return limited(projects)
}

func readNodeProject(repo *repository, folder string) nodeProject {
	p := nodeProject{folder: folder, manifest: gjson.ParseBytes(repo.read(folder, "package.json"))}
	if pin := managerPin.FindStringSubmatch(p.manifest.Get("packageManager").String()); pin != nil {
		p.manager, p.version = pin[1], pin[2]
	}
	for _, lock := range nodeLockfiles {
		if repo.has(folder, lock.name) && cmp.Or(p.manager, lock.manager) == lock.manager {
			p.manager, p.locked = lock.manager, true
		}
	}
	if p.manager == "" && repo.has(folder, "pnpm-workspace.yaml") {
		p.manager = "pnpm"
	}
	p.manager = cmp.Or(p.manager, "npm")

	if p.manager == "pnpm" {
		var workspace struct{ Packages []string }
		_ = yaml.Unmarshal(repo.read(folder, "pnpm-workspace.yaml"), &workspace) // pnpm reports a broken one
		p.members = workspace.Packages
		return p
	}
	globs := p.manifest.Get("workspaces")
	if globs.IsObject() {
		globs = globs.Get("packages")
	}
	for _, glob := range globs.Array() {
		p.members = append(p.members, glob.String())
	}
	return p
}

func (p nodeProject) hasMember(folder string) bool {
	relative, ok := within(p.folder, folder)
	member := false
	for _, glob := range p.members {
		glob, negated := strings.CutPrefix(glob, "!")
		if matched, _ := doublestar.Match(path.Clean(glob), relative); matched {
			member = !negated
		}
	}
	return ok && member
}

func (p nodeProject) hasDependencies() bool {
	return len(p.manifest.Get("dependencies").Map())+len(p.manifest.Get("devDependencies").Map()) > 0
}

// skipBrowsers stops install scripts that would fail on a host outside the preset.
func (p nodeProject) skipBrowsers() []string {
	var commands []string
	for _, skip := range [][2]string{{"cypress", "CYPRESS_INSTALL_BINARY=0"}, {"puppeteer", "PUPPETEER_SKIP_DOWNLOAD=1"}} {
		if p.manifest.Get("dependencies."+skip[0]).Exists() || p.manifest.Get("devDependencies."+skip[0]).Exists() {
			commands = append(commands, "export "+skip[1])
		}
	}
	return commands
}

// install follows the lockfile but tolerates one that lags behind the manifest.
// It leaves no lockfile where none is tracked.
func (p nodeProject) install(repo *repository) []string {
	switch p.manager {
	case "pnpm":
		command := "pnpm install --no-frozen-lockfile"
		if !p.locked {
			command += " --no-lockfile"
		}
		if p.outsider && len(p.members) == 0 {
			command += " --ignore-workspace"
		}
		return []string{installGlobally("pnpm", p.pnpmVersion(repo)), command}
	case "yarn":
		version := p.yarnVersion(repo)
		if major, _, _ := strings.Cut(version, "."); major == "1" {
			return []string{installGlobally("yarn", version), "yarn install --pure-lockfile --non-interactive"}
		}
		// Yarn 2 and later cannot run anything without a lockfile, so one that they write stays.
		return []string{installGlobally("@yarnpkg/cli-dist", version), "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install"}
	case "bun":
		return []string{"command -v bun >/dev/null || " + installGlobally("bun", cmp.Or(p.version, "1")), "bun install --no-save"}
	}
	if p.locked {
		return []string{"npm ci || npm install --no-save"}
	}
	return []string{"npm install --no-save"}
}

// installGlobally forces its way past another project's version of the same program.
func installGlobally(name, version string) string {
	return "npm install --global --force --loglevel=error " + name + "@" + version
}

func (p nodeProject) pnpmVersion(repo *repository) string {
	if p.version != "" {
		return p.version
	}
	if lock := pnpmLockVersion.FindSubmatch(repo.read(p.folder, "pnpm-lock.yaml")); lock != nil && pnpmForLock[string(lock[1])] != "" {
		return pnpmForLock[string(lock[1])]
	}
	// 9 and 10 share a lockfile format. Only 10 reads settings from the workspace file;
	// only 9 builds native dependencies that the project has not listed.
	if repo.has(p.folder, "pnpm-workspace.yaml") || strings.Contains(p.manifest.Get("engines.pnpm").String(), "10") {
		return "10"
	}
	return "9"
}

func (p nodeProject) yarnVersion(repo *repository) string {
	if bytes.Contains(repo.read(p.folder, ".yarnrc.yml"), []byte("yarnPath:")) {
		return "4" // only a launcher: it hands over to the release in the repository
	}
	if p.version != "" {
		return p.version
	}
	switch lock := berryLock.FindSubmatch(repo.read(p.folder, "yarn.lock")); {
	case lock == nil:
		return "1"
	case slices.Contains([]string{"4", "5", "6"}, string(lock[1])):
		return "3"
	}
	return "4"
}
