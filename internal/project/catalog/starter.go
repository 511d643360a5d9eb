package catalog

import (
	"fmt"
	"strconv"
)

// Blank returns the file of a project that has nothing of its own. The slug must be valid.
func Blank(slug string) []byte {
	if slug == "null" {
		slug = strconv.Quote(slug)
	}
	return fmt.Appendf(nil, "project: %s\n", slug)
}

const starterHead = `# Send this file with "agentos push". "agentos schema" lists every key.
# Name secrets here, and keep their values out: agentos secret set NAME
`

const starterForRepo = `
repos:
  app:
    url: .  # this checkout, or a git URL

# An agent has only what its entry grants. "agentos agent list" shows the built-in
# ones, which an entry of the same name extends.
agents:
  senior-dev:
    repos: [{id: app, permissions: git-write}]
`

const starterForFolder = `
# repos:
#   app: {url: https://example.com/app.git, credential: git-token}

# An agent has only what its entry grants. "agentos agent list" shows the built-in
# ones, which an entry of the same name extends.
# agents:
#   senior-dev:
#     repos: [{id: app, permissions: git-write}]
`

// Starter returns a commented file to begin with. inRepo says that it will lie at the top of a repository.
func Starter(slug string, inRepo bool) []byte {
	body := starterForFolder
	if inRepo {
		body = starterForRepo
	}
	return []byte(starterHead + string(Blank(slug)) + body)
}
