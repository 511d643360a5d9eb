package intake

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"path"

	"agentos/internal/domain"
	"agentos/internal/grade"
	"agentos/internal/policy"
)

// Done is a definition of done as it is stated.
type Done struct {
	Checks   []string           `json:"checks,omitempty" doc:"Shell lines that must pass."`
	Criteria []domain.Assertion `json:"criteria,omitempty" doc:"Criteria of any type. With none and no checks, a planner drafts them or, without one, the operator judges the result."`
}

func (d Done) empty() bool { return len(d.Checks)+len(d.Criteria) == 0 }

// stated checks the criteria on their face.
func (d Done) stated() ([]domain.Criterion, error) {
	var assertions []domain.Assertion
	for _, check := range d.Checks {
		assertions = append(assertions, domain.Assertion{Evaluator: domain.Evaluator{Command: check}})
	}
	return grade.Criteria(append(assertions, d.Criteria...))
}

// criteria gives the subject's mandate, whose checkouts are in place, its definition of done.
func (in *Intake) criteria(ctx context.Context, subject policy.Subject, done Done) (err error) {
	m := subject.Mandate
	if done, err = withCI(m, done); err != nil {
		return err
	}
	if m.Criteria, err = done.stated(); err != nil {
		return err
	}
	for i, c := range m.Criteria {
		if schema := c.Evaluator.Schema; schema != "" && !grade.IsInline(schema) {
			content, err := in.readBase(ctx, m.Workspace, schema)
			if err == nil {
				m.Criteria[i], err = grade.WithSchema(c, content)
			}
			if err != nil {
				return err
			}
		}
		if c.Evaluator.Type == domain.EvaluatorRubric && !m.Has(domain.Reviewer) {
			return invalid("a rubric needs a reviewer, and this goal has none").Then("Give the project's reviewer a model or a command, or leave --command out.")
		}
		if host := deployment(c.Evaluator); host != "" && !policy.Allows(subject.Manifest(), domain.GrantHost, host) {
			return domain.Problemf(domain.CodeDenied, "%s cannot be reached, as its host is not allowed", c.Evaluator.URL).Then("Add --allow-host %s", host)
		}
	}
	return nil
}

func (in *Intake) readBase(ctx context.Context, w domain.Workspace, file string) ([]byte, error) {
	missing := invalid("the base has no schema at %s", file).Then("Commit it, or give the schema itself as JSON.")
	if len(w.Checkouts) == 0 {
		return nil, missing
	}
	tree, err := in.Mirrors.Get(w.Checkouts[0].Repo.ID).Tree(ctx, w.Checkouts[0].Base)
	if err != nil {
		return nil, err
	}
	content, err := tree.Read(ctx, path.Clean(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	}
	return content, err
}

// deployment returns the host of an address that is outside the sandbox, or "".
func deployment(e domain.Evaluator) string {
	address, _ := url.Parse(e.URL) // it has been checked
	if ip := net.ParseIP(address.Hostname()); e.URL == "" || address.Hostname() == "localhost" || ip != nil && ip.Equal(net.IPv4(127, 0, 0, 1)) {
		return ""
	}
	return address.Host
}
