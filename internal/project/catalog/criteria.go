package catalog

import (
	gopath "path"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/grade"
)

// StandingCriterion is one that checked work must meet besides its own.
type StandingCriterion struct {
	Repo string `json:"repo" doc:"Only work on this repository: the project's name for it, or else its absolute path or URL. Default: any."`
	domain.Assertion
}

func (r *resolver) standingCriteria() {
	if len(r.file.Criteria) > grade.MaxCriteria {
		r.Fault(path{"criteria"}, "may have %d entries; gather some in a script", grade.MaxCriteria)
	}
	for name, criterion := range sorted(r.file.Criteria) {
		at := path{"criteria", name}
		r.name(at, name, plainName)
		if repo := criterion.Repo; repo != "" && !gopath.IsAbs(repo) && !strings.Contains(repo, ":") {
			lookUp(r, at.To("repo"), "repository", repo, r.file.Repos)
		}
		_, err := grade.Criterion(criterion.Assertion)
		r.problem(at, err)
	}
}

// CriteriaFor returns the standing criteria of work on a repository.
func (c *Catalog) CriteriaFor(repo domain.Repo) (all []domain.Assertion) {
	for _, criterion := range sorted(c.File.Criteria) {
		if criterion.Repo == "" || criterion.Repo == repo.Resource() || criterion.Repo == repo.Source {
			all = append(all, criterion.Assertion)
		}
	}
	return all
}
