package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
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
	if !outcome.Saved {
		if err := a.collect(ctx, job, &outcome); err != nil {
			outcome.End = domain.End{
				Reason: domain.EndError, Cause: "the agent's work could not be saved", Output: err.Error(),
				Remedy: ThenResume(job, fmt.Sprintf("Its files are kept for a week in the volume %s, under sandboxes/ in AGENTOS_HOME.", job.Attempt.ID)),
			}
			return outcome
		}
		outcome.Saved = true
		if err := job.Keep(outcome); err != nil {
			return outcome
		}
		outcome.Artifacts = nil // Keep has stored them
	}
	Discard(ctx, a.Workspaces, job)
	return outcome
}

func (a *Agents) collect(ctx context.Context, job Job, outcome *domain.Outcome) error {
	sandbox, err := a.Workspaces.Reopen(ctx, a.request(job))
	if sandbox == nil {
		return err
	}
	defer sandbox.Close()
	run, attempt := job.State.Run, job.Attempt
	artifact := func(kind domain.ArtifactKind, name, mimeType string) domain.Artifact {
		return domain.Artifact{
			RunID: run.ID, AttemptID: attempt.ID, Kind: kind, Name: name, MimeType: mimeType,
			Provenance: domain.Provenance{
				Method: attempt.Route.Backend + " " + attempt.Route.Model + attempt.Route.Command, Commit: attempt.From, Target: attempt.Route.Target,
				Toolchain: run.Workspace.Toolchain.Digest, StartedAt: attempt.StartedAt, EndedAt: job.Log.Now(),
			},
		}
	}

	message := fmt.Sprintf("%s\n\nAgentOS-Goal: %s\nAgentOS-Attempt: %d", run.Title, run.GoalID, attempt.Number)
	if outcome.Commit, err = a.Workspaces.Commit(ctx, sandbox, job.Log.Redactor.String(message)); err != nil {
		return err
	}
	if outcome.Commit != "" {
		commit := artifact(domain.ArtifactCommit, fmt.Sprintf("attempt %d", attempt.Number), "")
		commit.ID, commit.Retention = store.NewID("f"), domain.RetainWithRun
		commit.URI, commit.ContentHash = fmt.Sprintf("git:%s/%s", run.Workspace.Repo.ID, outcome.Commit), outcome.Commit
		outcome.Artifacts = append(outcome.Artifacts, commit)
	}

	// The commit is safe. What follows is worth a warning at most.
	patches, err := a.Workspaces.SubmodulePatches(ctx, sandbox)
	for _, path := range slices.Sorted(maps.Keys(patches)) {
		ref, putErr := a.Blobs.Put([]byte(patches[path]))
		if err = errors.Join(err, putErr); putErr == nil {
			patch := store.BlobArtifact(ref, artifact(domain.ArtifactPatch, path+".patch", "text/x-diff"))
			outcome.Artifacts = append(outcome.Artifacts, patch)
			job.Log.Warn("changes inside the submodule %s cannot go on the branch; get them with: agentos artifact %s", path, patch.ID)
		}
	}
	if err != nil {
		job.Log.Warn("changes inside submodules could not be saved: %v", err)
	}
	if checkpoint, saved := a.checkpoint(ctx, job, sandbox, artifact(domain.ArtifactCheckpoint, "conversation", "application/jsonl")); saved {
		outcome.Checkpoint, outcome.Artifacts = checkpoint.ID, append(outcome.Artifacts, checkpoint)
	}
	return nil
}

func (a *Agents) checkpoint(ctx context.Context, job Job, sandbox *workspace.Sandbox, as domain.Artifact) (_ domain.Artifact, saved bool) {
	file := a.Backends[job.Attempt.Route.Backend].Conversation(place(job))
	if file == "" {
		return as, false
	}
	ref, err := a.Blobs.Write(func(w io.Writer) error { return sandbox.ReadFile(ctx, file, maxConversation, w) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		job.Log.Warn("the conversation could not be saved: %v", err)
	}
	return store.BlobArtifact(ref, as), err == nil
}
