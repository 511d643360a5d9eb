package ecosystem

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// nodeAlone matches a version or a codename on a line of its own.
var nodeAlone = regexp.MustCompile(`(?m)^\s*(?:v?(\d+(?:\.\d+){0,2})|lts/([A-Za-z]+))\b`)

// nodePins are the files that say which Node a project is meant for, the most telling first.
var nodePins = []struct {
	file    string
	version *regexp.Regexp
}{
	{".nvmrc", nodeAlone},
	{".node-version", nodeAlone},
	{".tool-versions", regexp.MustCompile(`(?m)^node(?:js)? +(\d+(?:\.\d+){0,2})\b`)},
	{"mise.toml", regexp.MustCompile(`(?m)^node *= *["'](\d+(?:\.\d+){0,2})\b`)},
}

// nodeCodenames give the major version of each line of long-term support.
var nodeCodenames = map[string]string{"erbium": "12", "fermium": "14", "gallium": "16", "hydrogen": "18", "iron": "20", "jod": "22", "krypton": "24"}

// pinnedNode returns the version that the first pin names, in a project's folder or at the root, or "".
func pinnedNode(repo *repository, projects []nodeProject) string {
	var folders []string
	for _, project := range projects {
		folders = append(folders, project.folder)
	}
	for _, folder := range appendNew(folders, ".") {
		for _, pin := range nodePins {
			if found := pin.version.FindStringSubmatch(string(repo.read(folder, pin.file))); found != nil {
				return cmp.Or(found[1], nodeCodenames[strings.ToLower(found[len(found)-1])])
			}
		}
	}
	return ""
}

// pickNode tries each version on PATH, and then among those that a version manager has installed but not selected.
// It leaves the checkout first, where a manager's shim would insist on the pin.
const pickNode = `(
  cd
  link=%[1]s
  mkdir -p "${link%%/*}" && rm -f "$link" || exit
  present=$(node --version 2>/dev/null)
  for version in %[2]s; do
    case $present. in "v$version".*) exit 0 ;; esac
    for root in "$NVM_DIR/versions/node/v" "$FNM_DIR/node-versions/v" "$MISE_DATA_DIR/installs/node/" \
      "$ASDF_DATA_DIR/installs/nodejs/" "$NODENV_ROOT/versions/" "$VOLTA_HOME/tools/image/node/"; do
      for node in bin/node installation/bin/node; do
        newest=$(ls -d "$root$version/$node" "$root$version".*/$node 2>/dev/null | sort -V | tail -n 1)
        [ -z "$newest" ] || exec ln -s "${newest%%/node}" "$link"
      done
    done
  done
  echo "The repository asks for Node $version, which is not installed, so it gets ${present:-none}." >&2
) || exit
`

// usePinnedNode puts the pinned Node on PATH, or else the newest of its major version.
func usePinnedNode(repo *repository, projects []nodeProject, plan *Plan) {
	pinned := pinnedNode(repo, projects)
	if pinned == "" {
		return
	}
	major, _, _ := strings.Cut(pinned, ".")
	link := path.Join(".nodes", path.Base(repo.dir))
	plan.Prelude += fmt.Sprintf(pickNode, `"$HOME"/`+quote(link), strings.Join(appendNew([]string{pinned}, major), " "))
	plan.Path = append(plan.Path, path.Join(home, link))
}
