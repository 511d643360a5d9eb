package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"go.yaml.in/yaml/v4"

	"agentos/internal/domain"
)

const projectFile = "agentos.yml"

// projectHere returns the slug in ./agentos.yml, or the default one if there is no such file. It reads nothing else from it.
func projectHere() (string, error) {
	content, err := os.ReadFile(projectFile)
	if errors.Is(err, fs.ErrNotExist) {
		return domain.DefaultProject, nil
	}
	var head struct{ Project string }
	if err = cmp.Or(err, yaml.Unmarshal(content, &head)); err != nil || head.Project == "" {
		return "", domain.Problemf(domain.CodeInvalid, "./%s names no project, or cannot be read", projectFile).Then("Mend it, or give --project.")
	}
	return head.Project, nil
}
