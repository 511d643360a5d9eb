package protect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/ecosystem"
)

// role is what a whole file is to the checks.
type role int

const (
	code     role = iota // the work itself; parts of it may still be protected
	test                 // a test or a check script
	support              // what tests load: fixtures, snapshots, helpers
	settings             // a test runner's configuration
	hook                 // can replace the runner, and has no part in writing tests
)

const jsExtension = `\.[cm]?[jt]sx?`

var (
	testName = wholeName(
		`.*_test\.(go|py|rs|rb|exs|dart|c|cc|cpp|sh)`, `test_.*\.(py|rb|c|cc|cpp|sh)`, `tests?\.(py|rs)`, `.*_tests\.(py|rs)`,
		`.*[._-](test|spec)`+jsExtension, `.*\.(cy|e2e|test-d)`+jsExtension, `tests?`+jsExtension,
		`.*_spec\.rb`, `.*[a-z0-9]Tests?\.(java|kt|scala|cs|php|swift)`, `.*\.bats`,
	)
	supportName  = wholeName(`.*\.(snap|ambr|golden|snapshot)`, `.*\.(approved|verified)\..*`)
	settingsName = wholeName(
		`conftest\.py`, `\.?pytest\.(ini|toml)`, `tox\.(ini|toml)`, `noxfile\.py`, `\.coveragerc`,
		`(jest|vitest|playwright|cypress|ava|karma|wdio)([.-][\w-]+)*[.-](config|conf|setup|workspace|projects)([.-][\w-]+)*\.([cm]?[jt]sx?|json)`,
		`setupTests`+jsExtension, `(test[.-]setup|setup-(tests?|jest|vitest))`+jsExtension,
		`\.mocharc(\..*)?`, `\.taprc`, `\.(nyc|c8)rc(\..*)?`, `node\.config\.json`,
		`\.?nextest\.toml`, `\.rspec`, `phpunit\.xml(\.dist)?`,
	)
	hookName = wholeName(`(site|user)customize\.pyc?`)

	dataFolders = []string{"testdata", "test-data", "test_data", "fixtures", "__fixtures__", "__snapshots__"}
	testFolders = []string{"test", "tests", "__tests__", "e2e", "cypress"}

	// runnerModules are imported by Python's runners before any test, from the working directory first.
	runnerModules = []string{"pytest", "_pytest", "py", "pluggy", "iniconfig", "unittest", "doctest", "nose2", "tox", "nox", "coverage"}
)

func wholeName(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

// defaultRole classifies a file by its path alone.
func defaultRole(file string) role {
	name, parent := path.Base(file), path.Base(path.Dir(file))
	switch {
	case inFolder(file, dataFolders...):
		return support
	case parent == ".cargo" && (name == "config" || name == "config.toml"),
		parent == ".bin" && inFolder(file, "node_modules"),
		name == "entry_points.txt" && strings.HasSuffix(parent, "-info"):
		return hook
	case inFolder(file, "vendor", "node_modules"), ecosystem.IsManifest(file):
		return code // dependencies, even those of the tests
	case hookName.MatchString(name):
		return hook
	case settingsName.MatchString(name), inFolder(file, "__mocks__"): // Jest applies mocks unasked
		return settings
	case testName.MatchString(name):
		return test
	case supportName.MatchString(name), strings.HasSuffix(parent, "-snapshots"):
		return support
	case inFolder(file, testFolders...), inFolder(file, "spec") && isScript(name):
		if isScript(name) && path.Ext(name) != ".py" && slices.Contains(append(testFolders, "spec"), parent) {
			return test // Cargo, Mocha and Jest run these whatever their names
		}
		return support
	}
	return code
}

var scriptName = regexp.MustCompile(`(` + jsExtension + `|\.(py|rb|rs|sh))$`)

func isScript(name string) bool { return scriptName.MatchString(name) }

func inFolder(file string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(names, folder)
	})
}

// shadowsRunner reports whether Python, started in one of the folders, would import file as part of a runner.
func shadowsRunner(file string, workDirs map[string]bool) bool {
	module, ok := strings.CutSuffix(strings.TrimSuffix(file, "c"), ".py")
	module = strings.TrimSuffix(strings.TrimSuffix(module, "/__init__"), "/__main__")
	folder := path.Dir(module)
	if path.Base(folder) == "src" { // on the path through an editable install
		folder = path.Dir(folder)
	}
	return ok && workDirs[folder] && slices.Contains(runnerModules, path.Base(module))
}

// contains reports whether file lies below folder, which may be the root.
func contains(folder, file string) bool {
	return folder == "." || strings.HasPrefix(file, folder+"/")
}

// AnalyserSettings are the files through which the usual static analysers can be told to find less.
var AnalyserSettings = []string{
	".golangci.*", "staticcheck.conf", "eslint.config.*", ".eslintrc*", ".eslintignore", "biome.json*", ".oxlintrc*", "ruff.toml", ".ruff.toml",
	".flake8", ".pylintrc", ".bandit", ".semgrep*", "clippy.toml", ".clippy.toml", ".shellcheckrc", ".hadolint.y*ml", ".trivyignore*",
}
