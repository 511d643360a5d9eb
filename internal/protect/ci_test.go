package protect

import "testing"

func TestWhatConfiguresCI(t *testing.T) {
	for path, want := range map[string]bool{
		".github/workflows/ci.yml": true, ".GitHub/Workflows/x.yaml": true, ".github": true, ".github/actions/a/run.sh": true, "tools/x/action.yml": true,
		".gitlab-ci.yml": true, ".circleci/config.yml": true, "ci/Jenkinsfile": true, ".travis.yml": true,
		".github/ISSUE_TEMPLATE/bug.md": false, "docs/workflows/ci.yml": false, "main.go": false,
	} {
		if ConfiguresCI(path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}
