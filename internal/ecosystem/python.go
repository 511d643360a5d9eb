package ecosystem

import (
	"fmt"
	"path"
	"strings"
)

// pythonTools is a virtualenv for uv, Poetry and Pipenv, whose dependencies must not mix with the project's.
const pythonTools = home + "/.python-tools"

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

// ensureTool installs a package manager unless the operator's own works.
func ensureTool(name string) string {
	return fmt.Sprintf("(%[1]s --version) >/dev/null 2>&1 || { python -m venv %[2]s && %[2]s/bin/pip install --quiet %[1]s; }",
		name, pythonTools)
}
