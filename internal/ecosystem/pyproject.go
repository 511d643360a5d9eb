package ecosystem

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// testGroups are the extras and dependency groups that tests usually need.
var testGroups = []string{"test", "tests", "testing", "dev"}

// laterRequirements picks up a file that the base does not have yet.
const laterRequirements = "[ ! -f requirements.txt ] || pip install -r requirements.txt"

// wantedRequirements leaves out the files for documentation, deployment and special hardware.
var wantedRequirements = regexp.MustCompile(`^(tests?/requirements|requirements|` +
	`requirements[-_./](base|common|main|default|local|dev|develop|development|tests?|testing)|` +
	`(dev|tests?|testing)[-_.]requirements)\.txt$`)

type pythonProject struct {
	folder       string
	requirements []string // relative to folder
	hasSetup     bool     // setup.py, or a setup.cfg that describes a package
	pyproject    struct {
		BuildSystem map[string]any `toml:"build-system"`
		Project     *struct {
			RequiresPython string         `toml:"requires-python"`
			Extras         map[string]any `toml:"optional-dependencies"`
		}
		Groups map[string]any `toml:"dependency-groups"`
		Tool   struct {
			UV     struct{ Workspace map[string]any }
			Poetry *struct{ Dependencies, Extras, Group map[string]any }
		}
	}
}

func pythonProjects(repo *repository) []pythonProject {
	folders := repo.folders(func(name string) bool {
		return isRequirements(name) || slices.Contains([]string{"pyproject.toml", "setup.py", "setup.cfg", "Pipfile"}, name)
	})
	var projects []pythonProject
	// The root is always a candidate: its requirements may all be in a requirements folder.
	for _, folder := range appendNew([]string{"."}, folders...) {
		project := readPythonProject(repo, folder)
		standalone := project.isPackage() || project.manager(repo) != "pip"
		covered := slices.ContainsFunc(projects, func(outer pythonProject) bool {
			return below(outer.folder, folder) &&
				(!standalone || outer.pyproject.Tool.UV.Workspace != nil && !repo.has(folder, "uv.lock"))
		})
		if !covered && (standalone || len(project.requirements)+len(project.pyproject.Groups) > 0) {
			projects = append(projects, project)
		}
	}
	return limited(projects)
}

func readPythonProject(repo *repository, folder string) pythonProject {
	p := pythonProject{folder: folder}
	// A module that merely has the name setup.py is common inside packages.
	p.hasSetup = repo.has(folder, "setup.py") && (folder == "." || !repo.has(folder, "__init__.py")) ||
		bytes.Contains(repo.read(folder, "setup.cfg"), []byte("[options]"))
	if toml.Unmarshal(repo.read(folder, "pyproject.toml"), &p.pyproject) != nil {
		p.hasSetup = true // so that pip reports what is wrong with it
	}
	var others []string
	for _, file := range repo.under(folder) {
		relative, _ := within(folder, file)
		switch {
		case path.Ext(file) != ".txt":
		case wantedRequirements.MatchString(relative):
			p.requirements = append(p.requirements, relative)
		case path.Dir(relative) == "." && isRequirements(relative) && !strings.Contains(relative, "doc"):
			others = append(others, relative)
		}
	}
	if len(p.requirements) == 0 && !p.isPackage() {
		p.requirements = others
	}
	return p
}

func (p pythonProject) isPackage() bool { return p.hasSetup || p.pyproject.Project != nil }

func (p pythonProject) requiresPython() string {
	var bound, poetryBound string
	if p.pyproject.Project != nil {
		bound = p.pyproject.Project.RequiresPython
	}
	if p.pyproject.Tool.Poetry != nil {
		poetryBound, _ = p.pyproject.Tool.Poetry.Dependencies["python"].(string)
	}
	return cmp.Or(bound, poetryBound)
}

func (p pythonProject) manager(repo *repository) string {
	switch {
	case repo.has(p.folder, "uv.lock"), p.pyproject.Tool.UV.Workspace != nil:
		return "uv"
	case repo.has(p.folder, "poetry.lock"), p.pyproject.Tool.Poetry != nil:
		return "poetry"
	case repo.has(p.folder, "Pipfile"):
		return "pipenv"
	}
	return "pip"
}

// install returns the package manager's name and its commands. The project itself is only ever
// installed as editable, so that the virtualenv holds no copy of its code.
func (p pythonProject) install(repo *repository) (manager string, commands []string) {
	var lockfile string
	switch manager = p.manager(repo); manager {
	case "uv":
		lockfile = "uv.lock"
		commands = []string{"uv sync --inexact --all-packages" + p.extraFlags("--extra") + groupFlags("--group", p.pyproject.Groups)}
	case "poetry":
		lockfile, commands = "poetry.lock", p.poetryCommands()
	case "pipenv":
		lockfile = "Pipfile.lock"
		commands = []string{"pipenv verify || pipenv lock --dev", "pipenv sync --dev"}
		if p.isPackage() {
			commands = append(commands, "pip install -e .")
		}
	default:
		return manager, p.pipCommands()
	}
	if !repo.has(p.folder, lockfile) {
		commands = append(commands, "rm -f "+lockfile)
	}
	return manager, append([]string{ensureTool(manager)}, commands...)
}

func (p pythonProject) poetryCommands() []string {
	flags := p.extraFlags("--extras") + groupFlags("--with", p.pyproject.Groups)
	if poetry := p.pyproject.Tool.Poetry; poetry != nil {
		flags += groupFlags("--extras", poetry.Extras) + groupFlags("--with", poetry.Group)
	}
	return []string{
		"poetry check --lock >/dev/null 2>&1 || poetry lock --no-interaction",
		"poetry install --no-interaction --no-root" + flags,
		"poetry install --no-interaction --only-root || true # an application has no package",
	}
}

func (p pythonProject) pipCommands() []string {
	var commands []string
	// One at a time: files compiled separately may pin different versions, or only one may have hashes.
	for _, file := range p.requirements {
		commands = append(commands, "pip install -r "+quote(file))
	}
	if p.isPackage() {
		// pip only warns about an extra that does not exist, and setup.py cannot be asked.
		editable := "pip install -e '.[" + strings.Join(testGroups, ",") + "]'"
		if p.hasSetup || p.pyproject.BuildSystem != nil {
			commands = append(commands, editable)
		} else { // perhaps an application, which setuptools refuses to package
			commands = append(commands, "if ! "+editable+"; then", "  "+ensureTool("uv"),
				"  uv pip install -r pyproject.toml"+p.extraFlags("--extra"), "fi")
		}
	} else if !slices.Contains(p.requirements, "requirements.txt") {
		commands = append(commands, laterRequirements)
	}
	if groups := groupFlags("--group", p.pyproject.Groups); groups != "" {
		commands = append(commands, "pip install --quiet 'pip>=25.1'", "pip install"+groups)
	}
	return commands
}

func (p pythonProject) extraFlags(flag string) string {
	if p.pyproject.Project == nil {
		return ""
	}
	return groupFlags(flag, p.pyproject.Project.Extras)
}

// groupFlags repeats flag for each of the testGroups that is declared.
func groupFlags(flag string, declared map[string]any) string {
	var flags strings.Builder
	for _, name := range testGroups {
		if _, ok := declared[name]; ok {
			flags.WriteString(" " + flag + " " + name)
		}
	}
	return flags.String()
}
