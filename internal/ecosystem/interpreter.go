package ecosystem

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The minor versions of Python 3 that are looked for by name.
const (
	oldestPython = 6
	newestPython = 16
)

// pythonPins are the files that say which Python a project is meant for, the most telling first.
var pythonPins = []struct {
	file    string
	version *regexp.Regexp
}{
	{".python-version", regexp.MustCompile(`(?m)^(?:python-?|cpython-)?(3\.\d{1,2})\b`)},
	{".tool-versions", regexp.MustCompile(`(?m)^python +(3\.\d{1,2})\b`)},
	{"mise.toml", regexp.MustCompile(`(?m)^python *= *["'](3\.\d{1,2})\b`)},
	{"Pipfile", regexp.MustCompile(`(?m)^python_version *= *["'](3\.\d{1,2})\b`)},
	{"runtime.txt", regexp.MustCompile(`^python-(3\.\d{1,2})\b`)},
	{"Dockerfile", regexp.MustCompile(`(?mi)^FROM .*\bpython:(3\.\d{1,2})\b`)},
}

var (
	pythonRequires = regexp.MustCompile(`python_requires *= *["']?([<>=~!\d.*, ]+)`)
	pythonBound    = regexp.MustCompile(`(>=|<=|~=|==|!=|[<>^~])?\s*\b3\.(\d{1,2})\b(\.[\d*]+)?`)
)

// pythonRange is the minor versions that every project accepts.
type pythonRange struct{ oldest, newest int }

// narrow applies a requires-python or a Poetry constraint, to the precision of a minor version.
func (r *pythonRange) narrow(constraint string) {
	constraint, _, _ = strings.Cut(constraint, "|") // any of Poetry's alternatives will do
	for _, bound := range pythonBound.FindAllStringSubmatch(constraint, -1) {
		operator, patch := bound[1], bound[3]
		minor, _ := strconv.Atoi(bound[2])
		switch {
		case operator == "!=":
		case operator == "<" && (patch == "" || patch == ".0"):
			r.newest = min(r.newest, minor-1)
		case operator == "<", operator == "<=":
			r.newest = min(r.newest, minor)
		case operator == ">", operator == ">=", operator == "^", operator == "~=" && patch == "":
			r.oldest = max(r.oldest, minor)
		default:
			r.oldest, r.newest = max(r.oldest, minor), min(r.newest, minor)
		}
	}
}

// pickPython tries a version on PATH, then among those that pyenv, asdf, mise or uv have installed
// but not selected. Where none fits it takes python3, and the package manager names the mismatch.
const pickPython = `(
  cd
  manager=$(dirname "$(command -v python3)")/..
  for version in %s; do
    for python in "python$version" "$manager"/versions/"$version".*/bin/python3 \
      "$manager"/installs/python/"$version".*/bin/python3 "$UV_PYTHON_INSTALL_DIR"/cpython-"$version".*/bin/python3; do
      "$python" -c 'import sys; sys.exit(not (3, %d) <= sys.version_info[:2] <= (3, %d))' 2>/dev/null && break 2
      [ "$version" != 3 ] || break
    done
    python=python3
  done
  "$python" -m venv "$VIRTUAL_ENV"
) || exit
`

// createVirtualenv prefers the pinned interpreter, then python3, then the oldest that the projects accept.
// It leaves the checkout first, where a version manager's shim would insist on the pin.
func createVirtualenv(repo *repository, projects []pythonProject) string {
	const unbounded = 99
	var versions []string
	accepted := pythonRange{newest: unbounded}
	for _, project := range projects {
		for _, pin := range pythonPins {
			if found := pin.version.FindSubmatch(repo.read(project.folder, pin.file)); found != nil {
				versions = appendNew(versions, string(found[1]))
			}
		}
		for _, file := range []string{"setup.py", "setup.cfg"} {
			if found := pythonRequires.FindSubmatch(repo.read(project.folder, file)); found != nil {
				accepted.narrow(string(found[1]))
			}
		}
		accepted.narrow(project.requiresPython())
	}
	if len(versions) == 0 && accepted == (pythonRange{newest: unbounded}) {
		return `(cd && python3 -m venv "$VIRTUAL_ENV") || exit` + "\n"
	}
	versions = append(versions, "3")
	for minor := max(accepted.oldest, oldestPython); minor <= min(accepted.newest, newestPython); minor++ {
		versions = appendNew(versions, "3."+strconv.Itoa(minor))
	}
	return fmt.Sprintf(pickPython, strings.Join(versions, " "), accepted.oldest, accepted.newest)
}
