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
	if outcome.Questions, err = tools.Unsettled(ctx, a.Store, job.Attempt, job.Log.Now()); err != nil {
		job.Log.Warn("the run's outside calls could not be read: %v", err)
	}
	for _, question := range outcome.Questions {
		job.Log.Warn("a call to %s was sent, and its outcome is unknown; it is not sent again", question.Call.Name())
	}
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

func (a *Agents) collect(ctx context.Context, job Job, outcome *domain.Outcome) (err error) {
	if outcome.Attachments, err = attachedBy(ctx, a.Store, job); err != nil {
		return err
	}
	checkouts := job.State.Run.Workspace.Checkouts
	conversation := a.Backends[job.Attempt.Route.Backend].Conversation(place(job))
	if conversation == "" && !slices.ContainsFunc(checkouts, func(c domain.Checkout) bool { return c.Write }) {
		return nil
	}
	sandbox, err := a.Workspaces.Reopen(ctx, job.Request(workspace.Access{}))
	if sandbox == nil {
		outcome.Aside = leftAside(job)
		return err
	}
	defer sandbox.Close()
	for _, c := range checkouts {
		if !c.Write {
			continue
		}
		if err := a.commit(ctx, job, sandbox, c, outcome); err != nil {
			return err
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
	ref, err := a.Blobs.Write(func(w io.Writer) error { return sandbox.ReadFile(ctx, conversation, maxConversation, w) })
	if err == nil {
		checkpoint := store.BlobArtifact(ref, produced(job, domain.ArtifactCheckpoint, "conversation", "application/jsonl"))
		outcome.Checkpoint, outcome.Artifacts = checkpoint.ID, append(outcome.Artifacts, checkpoint)
	} else if !errors.Is(err, fs.ErrNotExist) {
		job.Log.Warn("the conversation could not be saved: %v", err)
	}
	return nil
}

func (a *Agents) commit(ctx context.Context, job Job, sandbox *workspace.Sandbox, c domain.Checkout, outcome *domain.Outcome) error {
	noun, id := job.State.Subject()
	message := job.Log.Redactor.String(fmt.Sprintf("%s\n\nAgentOS: %s %s, attempt %d", cmp.Or(job.Attempt.Task, job.State.Run.Title), noun, id, job.Attempt.Number))
	commit, err := a.Workspaces.Commit(ctx, sandbox, c, message)
	if commit == "" {
		return err
	}
	if commit, err = a.cleanse(ctx, job, c, commit, message, &outcome.End); err != nil {
		job.Log.Warn("the work could not be searched for secrets, which is done again before it is pushed: %v", err)
	}
	artifact := produced(job, domain.ArtifactCommit, c.Repo.Name, "")
	artifact.ID, artifact.Retention, artifact.URI, artifact.ContentHash = store.NewID("f"), domain.RetainWithRun, "git:"+c.Repo.ID+"/"+commit, commit
	outcome.Commits, outcome.Artifacts = outcome.Commits.With(domain.Commits{c.Repo.Name: commit}), append(outcome.Artifacts, artifact)
	return nil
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
