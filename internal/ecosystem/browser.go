package ecosystem

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// browser starts the machine's Chromium without its own sandbox, which cannot nest in ours.
const browser = home + "/.browser/chromium"

// Browsers are the names under which Chromium is looked for on PATH, as words for a shell.
const Browsers = "chromium chromium-browser google-chrome google-chrome-stable"

const writeBrowser = `mkdir -p "$HOME/.browser" && cat >"$HOME/.browser/chromium" <<'EOF' && chmod +x "$HOME/.browser/chromium" || exit
#!/bin/sh
for name in ` + Browsers + `; do
  command -v $name >/dev/null && exec $name --no-sandbox "$@"
done
echo "No Chromium or Chrome is installed on the machine that runs AgentOS. Install one, and put it on PATH." >&2
exit 127
EOF
cat >"$HOME/.browser/lend-to-playwright" <<'EOF' && chmod +x "$HOME/.browser/lend-to-playwright" || exit
#!/bin/sh
# Puts the machine's Chromium where each installed Playwright looks for its own download.
find . "${VIRTUAL_ENV:-.}" -name .git -prune -o -name browsers.json -path '*playwright*' -print | while read -r list; do
  tr -d ' \t\r\n' <"$list" | grep -o '"name":"chromium[a-z-]*","revision":"[0-9]*"' | tr - _ | while IFS='"' read -r _ _ _ name _ _ _ revision _; do
    for folder in chrome-linux chrome-linux64 chrome-linux-arm64 chrome-headless-shell-linux64 chrome-headless-shell-linux-arm64; do
      folder=$HOME/.cache/ms-playwright/$name-$revision/$folder
      mkdir -p "$folder"
      for program in chrome headless_shell chrome-headless-shell; do
        [ -e "$folder/$program" ] || ln -s "$HOME/.browser/chromium" "$folder/$program"
      done
    done
  done
done
EOF
`

// lendBrowser makes the browser drivers that a repository depends on use the machine's Chromium,
// since their own downloads come from hosts outside the registries.
func lendBrowser(repo *repository, plan *Plan) {
	drivers := mentioned(repo, "playwright", "puppeteer", "karma-chrome-launcher")
	if len(drivers) == 0 || len(plan.Names) == 0 {
		return
	}
	plan.Prelude += writeBrowser
	plan.Env["PUPPETEER_EXECUTABLE_PATH"], plan.Env["CHROME_BIN"] = browser, browser
	if slices.Contains(drivers, "playwright") {
		plan.Setup += `"$HOME/.browser/lend-to-playwright"` + "\n"
	}
}

// mentioned returns those of words that occur in a file that declares Node or Python dependencies.
func mentioned(repo *repository, words ...string) []string {
	const maxFiles = 200
	var found []string
	read := 0
	for _, file := range repo.Paths {
		if strings.Count(file, "/") > maxDepth || !declaresDependencies(file) || isSideFolder(path.Dir(file)) {
			continue
		}
		if read++; read > maxFiles {
			break
		}
		content := repo.read(".", file)
		for _, word := range words {
			if bytes.Contains(content, []byte(word)) {
				found = appendNew(found, word)
			}
		}
	}
	return found
}

func declaresDependencies(file string) bool {
	return path.Ext(file) == ".txt" && IsManifest(file) ||
		slices.Contains([]string{"package.json", "pyproject.toml", "setup.py", "setup.cfg", "Pipfile"}, path.Base(file))
}
