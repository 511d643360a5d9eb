package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/secret"
	"agentos/internal/workspace"
)

// SecretsIn says where the commits after from hold secrets, if they do.
func SecretsIn(ctx context.Context, vault *secret.Vault, mirror repo.Mirror, from, to string) (string, error) {
	var places []string
	err := workspace.Pipe(func(w io.Writer) error { return mirror.History(ctx, from, to, w) }, func(history io.Reader) error {
		findings, err := vault.Scan(ctx, history)
		for _, finding := range findings[:min(len(findings), 10)] {
			places = append(places, fmt.Sprintf("%s:%d (%s)", finding.Path, finding.Line, finding.Rule))
		}
		return err
	})
	return strings.Join(places, ", "), err
}

// cleanse returns the commit to go on from. If only the history holds a secret, that is
// one commit of the same files. If the files hold one, the agent has not finished.
func (a *Agents) cleanse(ctx context.Context, job Job, c domain.Checkout, commit, message string, end *domain.End) (string, error) {
	mirror, onto := a.Workspaces.Mirrors.Get(c.Repo.ID), cmp.Or(job.State.Task(job.Attempt.TaskID).Base[c.Repo.Name], job.State.Run.Delivered[c.Repo.Name].Commit, job.State.Run.Outward.Pushed[c.Repo.Name].Commit, c.Base)
	if found, err := SecretsIn(ctx, a.Permits.Vault, mirror, onto, commit); found == "" {
		return commit, err
	}
	squashed, err := mirror.Squash(ctx, onto, commit, message)
	if err != nil {
		return commit, err
	}
	found, err := SecretsIn(ctx, a.Permits.Vault, mirror, onto, squashed)
	switch {
	case err != nil:
		return commit, err
	case found == "":
		job.Log.Warn("the agent's commits held what looks like a secret, so its files are kept as one commit without it")
		return squashed, nil
	case end.Reason == domain.EndFinished:
		*end = domain.End{Reason: domain.EndFailed, Cause: "the work holds what looks like a secret", Output: found + "\nNo such file can be delivered."}
	}
	return commit, nil
}

func withheld(job Job, secrets string) domain.End {
	_, id := job.State.Subject()
	return domain.End{
		Reason: domain.EndDenied, Cause: "the work holds what looks like a secret, so it was not pushed", Output: secrets,
		Remedy: "If it is none, take the work all the same with: agentos checkout " + id,
	}
}
