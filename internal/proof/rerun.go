package proof

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/evaluate"
	"agentos/internal/intake"
	"agentos/internal/repo"
	"agentos/internal/store"
	"agentos/internal/timeline"
)

// Agreement compares a repeated check with the proof.
type Agreement string

// The outcomes of a comparison.
const (
	Agrees    Agreement = "agrees"
	Disagrees Agreement = "disagrees"
	// Unclaimed is for a criterion that the proof says neither passed nor failed, such as a waived one.
	Unclaimed Agreement = "unclaimed"
)

// Rerun is what one check did when it was repeated.
type Rerun struct {
	CriterionID string         `json:"criterionId"`
	Status      domain.Verdict `json:"status"` // Pending if it could not run
	Agreement   Agreement      `json:"agreement"`
	Summary     string         `json:"summary"`
	Excerpt     string         `json:"excerpt,omitempty"`
}

func compare(stated, seen domain.Verdict) Agreement {
	switch {
	case stated != domain.Passed && stated != domain.Failed:
		return Unclaimed
	case stated == seen:
		return Agrees
	default:
		return Disagrees
	}
}

// Repeatable returns a Problem unless the proof has checks, and the code to run them on.
func (p *Proof) Repeatable() error {
	switch {
	case len(evaluate.Repeatable(p.Goal.Criteria)) == 0:
		return domain.Problemf(domain.CodeConflict, "the goal has no check that could be repeated").Then("Verify it without --rerun.")
	case len(p.Sources) == 0 && len(p.Goal.Workspace.Checkouts) > 0:
		return domain.Problemf(domain.CodeConflict, "the proof was exported without its code").Then("Ask for one without --no-code, or verify it without --rerun.")
	}
	return nil
}

// Received is a proof that has verified, with a copy of its file that nobody else can change.
type Received struct {
	*Proof
	file *os.File
}

// Close drops the copy.
func (p Received) Close() error { return p.file.Close() }

// OpenArtifact implements attempt.Artifacts, so that an id in a proof never names one of this server's.
func (p Received) OpenArtifact(_ context.Context, id string) (domain.Artifact, io.ReadCloser, error) {
	a, held := p.artifact(id)
	if !held {
		return a, nil, unverified("the artifact %s is missing", id)
	}
	return a, io.NopCloser(io.NewSectionReader(p.file, p.starts[artifactMember(a).name], a.Size)), nil
}

// Receive verifies a file for Rerun. The caller must Close what it returns.
func (s *Service) Receive(ctx context.Context, file io.Reader, trusted []PublicKey) (Received, error) {
	kept, err := spool(string(s.Home))
	if err != nil {
		return Received{}, err
	}
	p, err := Verify(ctx, io.TeeReader(file, kept), trusted)
	if err == nil {
		err = p.Repeatable()
	}
	if err != nil {
		return Received{}, errors.Join(err, kept.Close())
	}
	return Received{p, kept}, nil
}

// Rerun repeats a proof's checks in a sandbox that shares no mirror or layer with any
// goal, and keeps nothing. Reruns take turns. progress may be called concurrently.
func (s *Service) Rerun(ctx context.Context, p Received, request intake.RerunRequest, progress func(domain.Note)) (_ []Rerun, err error) {
	dir := s.Home.Path("rerun")
	unlock, err := s.rerunning.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := os.RemoveAll(dir); err != nil { // what a crash left
		return nil, err
	}
	workspaces, discard := s.Workspaces.Apart(dir)
	defer func() { err = errors.Join(err, discard(ctx), os.RemoveAll(dir)) }()
	logs, err := blob.Open(filepath.Join(dir, "blobs"), s.Redactor)
	if err != nil {
		return nil, err
	}
	foreign := p.Goal.Mandate
	if foreign.Workspace.Checkouts, err = p.restore(ctx, workspaces.Mirrors); err != nil {
		return nil, err
	}
	mandate, access, err := s.Intake.Rerun(ctx, foreign, workspaces.Mirrors, request)
	if err != nil {
		return nil, err
	}
	log := &timeline.Log{Add: progress, Redactor: s.Redactor, Now: s.Now}
	announce(log, access.Manifest, p.Goal.Authority.Hosts)
	checks := &evaluate.Checks{Blobs: logs, Workspaces: workspaces}
	repeated, err := checks.Rerun(ctx, domain.Run{ID: store.NewID("r"), Mandate: mandate, Commits: p.Commits, Attachments: p.Goal.Attached}, p, access, log)
	var reruns []Rerun
	for _, seen := range repeated {
		stated := mandate.Criteria[slices.IndexFunc(mandate.Criteria, func(c domain.Criterion) bool { return c.ID == seen.CriterionID })]
		reruns = append(reruns, Rerun{seen.CriterionID, seen.Status, compare(stated.Status, seen.Status), seen.Summary, seen.Excerpt})
	}
	return reruns, err
}

// announce shows what the sandbox can reach, before anything runs in it.
func announce(log *timeline.Log, granted domain.Manifest, asked []string) {
	var hosts []string
	for _, grant := range granted.Grants {
		hosts = append(hosts, grant.Resource)
	}
	if len(hosts) == 0 {
		log.Phase("the sandbox has no network and no secrets")
	} else {
		log.Phase("the sandbox has no secrets, and can reach: %s", strings.Join(hosts, ", "))
	}
	for _, host := range asked {
		if !slices.Contains(hosts, host) {
			log.Warn("the goal could also reach %s; to allow that here, give --allow-host", host)
		}
	}
}

// restore makes mirrors of the proof's code, and returns its checkouts on them. The
// mirrors get new ids, since an id becomes a path and a part of layers' names.
func (p Received) restore(ctx context.Context, mirrors *repo.Mirrors) ([]domain.Checkout, error) {
	ids, commits := map[string]string{}, map[string][]string{}
	for _, source := range p.Sources {
		ids[source.Mirror], commits[source.Mirror] = store.NewID("m"), source.Commits
		pack := io.NewSectionReader(p.file, p.starts[source.member().name], source.Size)
		if err := mirrors.Get(ids[source.Mirror]).Restore(ctx, source.Snapshot, pack); err != nil {
			return nil, errors.Join(context.Cause(ctx), unverified("its code cannot be read: %v", err))
		}
	}
	checkouts := slices.Clone(p.Goal.Workspace.Checkouts)
	for i := range checkouts {
		c := &checkouts[i]
		whole := slices.Contains(commits[c.Repo.ID], c.Base) && slices.Contains(commits[c.Repo.ID], p.Commits[c.Repo.Name])
		c.Repo.ID, c.Submodules = ids[c.Repo.ID], slices.Clone(c.Submodules)
		for j := range c.Submodules {
			c.Submodules[j].RepoID = ids[c.Submodules[j].RepoID]
			whole = whole && c.Submodules[j].RepoID != ""
		}
		if !whole {
			return nil, unverified("it lacks some of the code of %s", c.Repo.Name)
		}
	}
	return checkouts, nil
}
