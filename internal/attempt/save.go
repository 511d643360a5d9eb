package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/gateway/tools"
	"agentos/internal/store"
	"agentos/internal/target"
	"agentos/internal/workspace"
)

const (
	saveTimeout     = 30 * time.Minute
	maxConversation = 256 << 20
)

// save brings an agent's work out of its volume, and only then removes that. It is
// the one way out, after a normal end, a halt or a crash alike.
func (a *Agents) save(ctx context.Context, job Job, outcome domain.Outcome) domain.Outcome {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
	defer cancel()
	var err error
	if outcome.Questions, err = tools.Unsettled(ctx, a.Store, job.Attempt, job.Log.Now()); store.Unavailable(err) {
		return a.postpone(job, outcome)
	} else if err != nil {
		job.Log.Warn("the run's outside calls could not be read: %v", err)
	}
	for _, question := range outcome.Questions {
		job.Log.Warn("a call to %s was sent, and its outcome is unknown; it is not sent again", question.Call.Name())
	}
	away, err := a.awayOf(ctx, job)
	if !outcome.Saved {
		a.Disk.awaitBallast()
		if err == nil {
			err = a.bringBack(ctx, job, away)
		}
		if err == nil {
			err = a.rescue(ctx, job, &outcome)
		}
		if elsewhere, moved := errors.AsType[target.Elsewhere](err); moved {
			handOver(job, elsewhere)
			return outcome
		}
		if err != nil && (store.Unavailable(err) || a.Disk.Low()) {
			return a.postpone(job, outcome)
		}
		if err != nil {
			outcome.End = domain.End{
				Reason: domain.EndError, Cause: "the agent's work could not be saved", Output: err.Error(),
				Remedy: ThenResume(job, fmt.Sprintf("Its files are kept for a week in the volume %s, on the target %s.", job.Attempt.ID, job.Target())),
			}
			return outcome
		}
		var superseded []domain.Checkpoint
		if a.conversation(job) != "" {
			superseded, _ = a.interim(ctx, job) // at worst their blobs stay
		}
		outcome.Saved = true
		if err := job.Keep(outcome); err != nil {
			return outcome
		}
		outcome.Artifacts = nil // Keep has stored them
		a.Checkpoints.forget(job, superseded, outcome.Checkpoint)
	}
	away.dismantle(ctx, job)
	Discard(ctx, a.Workspaces, job)
	return outcome
}

// postpone has the attempt recovered, with its volume as it is, once the database answers and the disk has room.
func (a *Agents) postpone(job Job, outcome domain.Outcome) domain.Outcome {
	if a.Disk.Low() {
		job.Log.Warn("the disk has no room to save the agent's work, which is kept until it has")
		a.Disk.waitWhile(a.Disk.Low)
	} else {
		time.Sleep(time.Second) // a read that fails every time must not make this spin
	}
	handOver(job, target.Elsewhere{Node: job.Attempt.Node})
	return outcome
}

// collect falls back on a checkpoint if the volume is gone, or its target not reachable.
func (a *Agents) collect(ctx context.Context, job Job, outcome *domain.Outcome, reachable bool) (err error) {
	if outcome.Attachments, err = attachedBy(ctx, a.Store, job); err != nil {
		return err
	}
	checkouts, conversation := writable(job), a.conversation(job)
	if conversation == "" && len(checkouts) == 0 {
		return nil
	}
	if !reachable {
		return a.fallBack(ctx, job, outcome)
	}
	sandbox, err := a.Workspaces.Reopen(ctx, job.Request(workspace.Access{}))
	if err != nil {
		return err
	}
	if sandbox == nil {
		return a.fallBack(ctx, job, outcome)
	}
	defer sandbox.Close()
	for _, c := range checkouts {
		commit, err := a.Workspaces.Commit(ctx, sandbox, c, commitMessage(job))
		if err != nil {
			return err
		}
		if commit != "" {
			a.keepCommit(ctx, job, c, commit, outcome)
		}
		// The commit is safe. What follows is worth a warning at most.
		if err := a.keepAside(ctx, job, sandbox, c, outcome); err != nil {
			job.Log.Warn("the agent's stashes and other branches could not be saved: %v", err)
		}
		if err := a.keepSubmodules(ctx, job, sandbox, c, outcome); err != nil {
			job.Log.Warn("changes inside submodules could not be saved: %v", err)
		}
	}
	if conversation == "" {
		return nil
	}
	if err := a.keepConversation(ctx, job, sandbox, outcome); err != nil && !errors.Is(err, fs.ErrNotExist) {
		job.Log.Warn("the conversation could not be saved: %v", err)
	}
	return nil
}

// conversation returns the file that holds the agent's transcript, or "" if its harness keeps none.
func (a *Agents) conversation(job Job) string {
	return a.Backends[job.Attempt.Route.Backend].Conversation(place(job))
}

func (a *Agents) keepConversation(ctx context.Context, job Job, sandbox *workspace.Sandbox, outcome *domain.Outcome) error {
	c, err := a.describe(ctx, job, outcome.Commits)
	if err != nil {
		return err
	}
	c.Sealed, err = a.Checkpoints.seal(job, c, func(w io.Writer) error { return sandbox.ReadFile(ctx, a.conversation(job), maxConversation, w) })
	if err != nil {
		return err
	}
	outcome.Checkpoint, outcome.Artifacts = c.Sealed.ID, append(outcome.Artifacts, *c.Sealed)
	job.Log.Note(domain.EventCheckpoint, "the conversation is saved as the checkpoint "+c.Sealed.ID, c)
	return nil
}

func writable(job Job) []domain.Checkout {
	return slices.DeleteFunc(slices.Clone(job.State.Run.Workspace.Checkouts), func(c domain.Checkout) bool { return !c.Write })
}

func commitMessage(job Job) string {
	noun, id := job.State.Subject()
	return job.Log.Redactor.String(fmt.Sprintf("%s\n\nAgentOS: %s %s, attempt %d", cmp.Or(job.Attempt.Task, job.State.Run.Title), noun, id, job.Attempt.Number))
}

// keepCommit makes a commit that is in the mirror the attempt's work on a repository.
func (a *Agents) keepCommit(ctx context.Context, job Job, c domain.Checkout, commit string, outcome *domain.Outcome) {
	commit, err := a.cleanse(ctx, job, c, commit, commitMessage(job), &outcome.End)
	if err != nil {
		job.Log.Warn("the work could not be searched for secrets, which is done again before it is pushed: %v", err)
	}
	commit = a.disarm(ctx, job, c, commit)
	artifact := produced(job, domain.ArtifactCommit, c.Repo.Name, "")
	artifact.ID, artifact.Retention, artifact.URI, artifact.ContentHash = store.NewID("f"), domain.RetainWithRun, "git:"+c.Repo.ID+"/"+commit, commit
	outcome.Commits, outcome.Artifacts = outcome.Commits.With(domain.Commits{c.Repo.Name: commit}), append(outcome.Artifacts, artifact)
}

func (a *Agents) keepSubmodules(ctx context.Context, job Job, sandbox *workspace.Sandbox, c domain.Checkout, outcome *domain.Outcome) error {
	patches, err := a.Workspaces.SubmodulePatches(ctx, sandbox, c)
	for _, path := range slices.Sorted(maps.Keys(patches)) {
		ref, putErr := a.Blobs.Put([]byte(patches[path]))
		if err = errors.Join(err, putErr); putErr == nil {
			patch := store.BlobArtifact(ref, produced(job, domain.ArtifactPatch, path+".patch", "text/x-diff"))
			outcome.Artifacts = append(outcome.Artifacts, patch)
			job.Log.Warn("changes inside the submodule %s cannot go on the branch; get them with: agentos artifact %s", path, patch.ID)
		}
	}
	return err
}

// produced describes an artifact that the job's agent made.
func produced(job Job, kind domain.ArtifactKind, name, mimeType string) domain.Artifact {
	a := job.Attempt
	return domain.Artifact{
		RunID: a.RunID, AttemptID: a.ID, Kind: kind, Name: name, MimeType: mimeType,
		Provenance: domain.Provenance{
			Method: a.Route.Backend + " " + cmp.Or(a.Route.Command, a.Route.Model), Commit: a.From.Digest(), Target: a.Route.Target,
			Toolchain: job.State.Run.Workspace.Toolchain.Digest, StartedAt: a.StartedAt, EndedAt: job.Log.Now(),
		},
	}
}
