package attempt

import (
	"context"
	"io"
	"path"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/workspace"
)

// Artifacts holds attachments. It is the store, or a proof.
type Artifacts interface {
	OpenArtifact(ctx context.Context, id string) (domain.Artifact, io.ReadCloser, error)
}

// PutAttachments writes a run's attachments into a sandbox.
func PutAttachments(ctx context.Context, s Artifacts, sandbox *workspace.Sandbox, attached domain.Attachments) error {
	for name, attachment := range attached {
		_, content, err := s.OpenArtifact(ctx, attachment.ArtifactID)
		if err != nil {
			return err
		}
		err = sandbox.WriteFile(ctx, path.Join(workspace.Attached, name), 0o644, content)
		if _ = content.Close(); err != nil {
			return err
		}
	}
	return nil
}

// attachedBy returns what the job's agent attached. Of two files with one name, the later counts.
func attachedBy(ctx context.Context, s *store.Store, job Job) (domain.Attachments, error) {
	artifacts, err := store.List[domain.Artifact](ctx, s, job.Attempt.RunID)
	var attached domain.Attachments
	for _, a := range artifacts {
		if a.Kind == domain.ArtifactFile && a.AttemptID == job.Attempt.ID {
			attached = attached.With(domain.Attachments{a.Name: {ArtifactID: a.ID, Hash: a.ContentHash}})
		}
	}
	return attached, err
}
