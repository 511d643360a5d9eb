package protect

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ciGlobs are where hosted CI systems read what to run, and with which secrets. All are in lower case.
var ciGlobs = []string{
	".{github,gitea,forgejo}", ".{github,gitea,forgejo}/{workflows,actions}", ".{github,gitea,forgejo}/{workflows,actions}/**", "**/action.{yml,yaml}",
	"**/*.gitlab-ci.{yml,yaml}", ".gitlab/ci/**", ".{circleci,buildkite,woodpecker,semaphore,tekton,azure-pipelines,teamcity}{,/**}", "**/jenkinsfile*",
	".{travis,drone,woodpecker,cirrus,appveyor}.*", "{appveyor,bitbucket-pipelines,azure-pipelines*,cloudbuild*,buildspec*,codemagic}.{yml,yaml}",
}

// ConfiguresCI reports whether a path says what a CI system runs.
func ConfiguresCI(path string) bool {
	return slices.ContainsFunc(ciGlobs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, strings.ToLower(path)) })
}
