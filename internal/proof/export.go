package proof

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"agentos/internal/attempt"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/home"
	"agentos/internal/intake"
	"agentos/internal/keyed"
	"agentos/internal/redact"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// Service is a server's part in proofs.
type Service struct {
	Home       home.Home
	Store      *store.Store
	Blobs      *blob.Store
	Vault      *secret.Vault
	Redactor   *redact.Redactor
	Workspaces *workspace.Manager
	Private    secret.Folder // has the signing key
	Intake     *intake.Intake
	Version    string
	Now        func() time.Time

	rerunning keyed.Mutex
}

// Key returns the server's signing key, which is made on first use.
func (s *Service) Key() (SigningKey, error) { return EnsureKey(s.Private) }

// Export signs a goal's proof, and returns the function that writes it, which must be called once.
func (s *Service) Export(ctx context.Context, goalID string, withCode bool) (write func(io.Writer) error, err error) {
	r, err := s.record(ctx, goalID)
	if err != nil {
		return nil, err
	}
	// The envelope comes first and states every digest, so what has none yet waits on disk.
	file, err := spool(string(s.Home))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = file.Close() // it has no name
		}
	}()
	made := &staging{file: file, starts: map[string]int64{}}
	if err := s.stageEvents(ctx, &r, made); err != nil {
		return nil, err
	}
	if withCode {
		if err := s.stageCode(ctx, &r, made); err != nil {
			return nil, err
		}
	}
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	sealed, err := seal(ctx, key, statementOf(r))
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		defer file.Close()
		return writeArchive(w, sealed, r.members(), func(m member) (io.ReadCloser, error) {
			if start, staged := made.starts[m.name]; staged {
				return io.NopCloser(io.NewSectionReader(file, start, m.Size)), nil
			}
			return s.Blobs.Open(m.SHA256)
		})
	}, nil
}

// record reads a goal as of one event. Every change adds an event, so with none added meanwhile the parts fit.
func (s *Service) record(ctx context.Context, goalID string) (Record, error) {
	runID, err := s.Store.RunOfGoal(ctx, goalID)
	if err != nil {
		return Record{}, err
	}
	if pruned, err := s.Store.Pruned(ctx, runID, store.PartEvidence); err != nil || pruned {
		return Record{}, cmp.Or[error](err, domain.Problemf(domain.CodeConflict, "retention has removed the logs of the goal's checks, which a proof needs").
			Then("Export proofs sooner, or raise retention.evidenceDays."))
	}
	for {
		before, status, err := s.Store.Head(ctx, runID)
		if err != nil {
			return Record{}, err
		}
		if !atRest(status) {
			return Record{}, domain.Problemf(domain.CodeConflict, "the goal is still %s, so it has no outcome to prove", status).
				Then("Ask again once it is completed, stopped, paused or cancelled. See where it stands with: agentos goal show %s", goalID)
		}
		r, err := s.read(ctx, runID)
		if err != nil {
			return r, err
		}
		if r.Events.Count, _, err = s.Store.Head(ctx, runID); err != nil {
			return r, err
		}
		if r.Events.Count == before {
			return r, unfit(r.consistent())
		}
	}
}

func (s *Service) read(ctx context.Context, runID string) (Record, error) {
	state, stateErr := s.Store.RunState(ctx, runID)
	balance, balanceErr := s.Store.Balance(ctx, store.RunScope(runID))
	evidence, evidenceErr := store.List[domain.Evidence](ctx, s.Store, runID)
	artifacts, artifactsErr := store.List[domain.Artifact](ctx, s.Store, runID)
	if err := errors.Join(stateErr, balanceErr, evidenceErr, artifactsErr); err != nil {
		return Record{}, err
	}
	for i := range evidence {
		evidence[i].Validity = evidence[i].ValidityIn(state.Run)
	}
	goal := domain.Goal{GoalIdentity: state.Goal.GoalIdentity, Standing: state.Standing()}
	goal.Workspace.Toolchain = domain.Toolchain{Path: []string{}, Digest: goal.Workspace.Toolchain.Digest} // the rest describes this machine
	return Record{
		Exporter: "agentos " + s.Version, ExportedAt: s.Now(), Goal: goal, Commits: state.Run.Commits, Cost: Cost{balance.Spent.Cost, balance.Spent.Tokens},
		Evidence: evidence, Evaluations: state.Evaluations,
		Approvals: slices.DeleteFunc(state.Inbox, func(item *domain.InboxItem) bool { return item.Answer == nil || item.Answer.TimedOut }),
		Artifacts: slices.DeleteFunc(artifacts, func(a domain.Artifact) bool {
			return a.Kind == domain.ArtifactCheckpoint || a.Kind == domain.ArtifactCommit
		}),
	}, nil
}

// unfit refuses to sign what a verifier would refuse.
func unfit(finding error) error {
	if finding == nil {
		return nil
	}
	return domain.Problemf(CodeUnverified, "the goal's stored record is damaged, and is not signed: %v", finding).Then("Restore the database from a backup.")
}

// staging holds members one after another in a file.
type staging struct {
	file   *os.File
	size   int64
	starts map[string]int64
}

func (s *staging) add(name string, produce func(io.Writer) error) (Content, error) {
	seen := newDigest()
	buffered := bufio.NewWriterSize(io.MultiWriter(s.file, seen), 256<<10)
	if err := produce(buffered); err != nil {
		return Content{}, err
	}
	err := buffered.Flush()
	s.starts[name], s.size = s.size, s.size+seen.size
	return seen.content(), err
}

func (s *Service) stageEvents(ctx context.Context, r *Record, to *staging) (err error) {
	f := follow(*r)
	r.Events.Content, err = to.add(eventsName, func(w io.Writer) error {
		lines := json.NewEncoder(w)
		lines.SetEscapeHTML(false) // a payload stays the bytes that were hashed
		return s.Store.Chain(ctx, r.Goal.RunID, r.Events.Count, func(event store.ChainedEvent) error {
			if err := f.add(event); err != nil {
				return unfit(err)
			}
			return lines.Encode(event)
		})
	})
	if r.Events.Head = f.head; err != nil {
		return err
	}
	return unfit(f.reached(*r))
}

func (s *Service) stageCode(ctx context.Context, r *Record, to *staging) error {
	sources, err := s.Workspaces.Sources(ctx, r.Goal.Workspace, r.Commits)
	if err == nil {
		err = s.refuseSecrets(ctx, *r)
	}
	for _, id := range slices.Sorted(maps.Keys(sources)) {
		if err != nil {
			break
		}
		source := Source{Mirror: id}
		source.Content, err = to.add(source.member().name, func(w io.Writer) (err error) {
			source.Snapshot, err = s.Workspaces.Mirrors.Get(id).Snapshot(ctx, sources[id], w)
			return err
		})
		r.Sources = append(r.Sources, source)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return domain.Problemf(domain.CodeRepository, "the goal's code cannot go into the proof: %v", err).Then("Leave the code out with --no-code.")
}

// refuseSecrets scans work that never reached a branch, perhaps because of what it holds. No redactor can see into a pack.
func (s *Service) refuseSecrets(ctx context.Context, r Record) error {
	for _, c := range r.Goal.Workspace.Checkouts {
		undelivered := func(change domain.RepoChange) bool { return change.Repo == c.Repo.Name && change.Branch == "" }
		if !slices.ContainsFunc(r.Goal.Changes, undelivered) {
			continue
		}
		found, err := attempt.SecretsIn(ctx, s.Vault, s.Workspaces.Mirrors.Get(c.Repo.ID), c.Base, r.Commits[c.Repo.Name])
		if found != "" {
			return errors.New("it holds what looks like a secret, at " + found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
