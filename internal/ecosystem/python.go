package ecosystem

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// pythonTools is a virtualenv for uv, Poetry and Pipenv, whose dependencies must not mix with the project's.
const pythonTools = home + "/.python-tools"

// newestPython is the highest minor version that is looked for by name.
const newestPython = 15

var (
	pinnedPython = regexp.MustCompile(`(?m)^(?:python-?|cpython-)?3\.(\d{1,2})\b`)
	oldestPython = regexp.MustCompile(`(?:>=|~=|==|\^|~)\s*3\.(\d{1,2})\b`)
)

// planPython installs all of a repository's Python projects into one virtualenv, so that a bare
// pytest works from any folder. alone says that the repository is in no other known language.
func planPython(repo *repository, alone bool) Plan {
	projects := pythonProjects(repo)
	if len(projects) == 0 && !hasLoosePython(repo, alone) {
		return Plan{}
	}
	venv := path.Join(home, ".venvs", path.Base(repo.dir))
	plan := Plan{
		Prelude: createVirtualenv(repo, projects),
		Hosts:   []string{"pypi.org", "files.pythonhosted.org"},
		Path:    []string{venv + "/bin", pythonTools + "/bin"},
		Env: map[string]string{
			"VIRTUAL_ENV": venv, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIPENV_VERBOSITY": "-1",
			// uv run takes the virtualenv as setup left it, whatever .python-version asks for.
			"UV_PROJECT_ENVIRONMENT": venv, "UV_PYTHON": venv + "/bin/python", "UV_NO_SYNC": "1",
			"UV_PYTHON_DOWNLOADS": "never", "UV_LINK_MODE": "copy",
		},
		Programs: []string{"python3"},
	}
	for _, project := range projects {
		name, commands := project.install(repo)
		plan.Names = appendNew(plan.Names, "python ("+name+")")
		plan.Setup += script(project.folder, commands...)
	}
	if len(projects) == 0 {
		plan.Names = []string{"python (pip)"}
		plan.Setup = script(".", laterRequirements)
	}
	plan.Setup += `[ -x "$VIRTUAL_ENV/bin/pytest" ] || pip install pytest` + "\n"
	return plan
}

// hasLoosePython finds Python code that no manifest declares. Beside another language only tests count.
func hasLoosePython(repo *repository, alone bool) bool {
	return len(repo.folders(func(name string) bool {
		isTest := strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py")
		return path.Ext(name) == ".py" && (alone || isTest)
	})) > 0
}

// createVirtualenv prefers the pinned interpreter, then any that is new enough, then python3.
// It leaves the checkout first, where a version manager's shim would insist on the pin.
func createVirtualenv(repo *repository, projects []pythonProject) string {
	var candidates []string
	oldest := 0
	for _, project := range projects {
		if pin := pinnedPython.FindSubmatch(repo.read(project.folder, ".python-version")); pin != nil {
			candidates = appendNew(candidates, "python3."+string(pin[1]))
		}
		if bound := oldestPython.FindStringSubmatch(project.requiresPython()); bound != nil {
			minor, _ := strconv.Atoi(bound[1])
			oldest = max(oldest, minor)
		}
	}
	candidates = append(candidates, "python3")
	for minor := oldest; oldest > 0 && minor <= newestPython; minor++ {
		candidates = appendNew(candidates, "python3."+strconv.Itoa(minor))
	}
	if slices.Equal(candidates, []string{"python3"}) {
		return `(cd && python3 -m venv "$VIRTUAL_ENV") || exit` + "\n"
	}
	return fmt.Sprintf(`(
  cd
  for python in %s python3; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, %d))' 2>/dev/null && break
  done
  "$python" -m venv "$VIRTUAL_ENV"
) || exit
`, strings.Join(candidates, " "), oldest)
}

// ensureTool installs a package manager unless the operator's own works.
func ensureTool(name string) string {
	return fmt.Sprintf("(%[1]s --version) >/dev/null 2>&1 || { python -m venv %[2]s && %[2]s/bin/pip install --quiet %[1]s; }",
		name, pythonTools)
}
