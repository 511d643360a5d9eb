package store

import (
	"context"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicPulls is signalled when a run has opened a pull request.
const TopicPulls = "pulls"

// OpenPull names a run whose pull request is open, and the project's repository that it is in, if that is declared.
type OpenPull = sqlgen.OpenPull

// OpenPulls lists them all.
func (s *Store) OpenPulls(ctx context.Context) ([]OpenPull, error) { return s.reads.OpenPulls(ctx) }

// keepPull has a run's pull request watched for as long as anything can come of it.
func (tx *Tx) keepPull(ctx context.Context, run domain.Run) error {
	switch {
	case run.Outward.Pull == nil:
		return nil
	case !run.Outward.Open() || run.Status == domain.Cancelled:
		return tx.q.ForgetPull(ctx, run.ID)
	}
	added, err := tx.q.WatchPull(ctx, sqlgen.WatchPullParams{RunID: run.ID, Project: run.Project, Repo: run.Workspace.Proposing().Remote.Config})
	if added > 0 {
		tx.topics = append(tx.topics, TopicPulls)
	}
	return err
}
