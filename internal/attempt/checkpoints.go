package attempt

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// Checkpoints keeps transcripts encrypted. A sealed checkpoint is one line of JSON,
// a domain.Checkpoint, and then the transcript.
type Checkpoints struct {
	Blobs  *blob.Store
	Sealer secret.Sealer
}

// seal stores c with its transcript. It redacts first, as the blob store cannot see into the result.
func (s Checkpoints) seal(job Job, c domain.Checkpoint, transcript func(io.Writer) error) (*domain.Artifact, error) {
	ref, err := s.Blobs.WriteSealed(func(w io.Writer) error {
		sealing, err := s.Sealer.Seal(w)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(sealing).Encode(c); err != nil {
			return err
		}
		redacting := job.Log.Redactor.Writer(sealing)
		return errors.Join(transcript(redacting), redacting.Close(), sealing.Close())
	})
	if err != nil {
		return nil, err
	}
	return new(store.BlobArtifact(ref, produced(job, domain.ArtifactCheckpoint, "conversation", "application/jsonl"))), nil
}

// read passes a checkpoint's transcript to use. The hash is checked as the last bytes are read.
func (s Checkpoints) read(sealed domain.Artifact, use func(transcript io.Reader) error) (c domain.Checkpoint, err error) {
	stored, err := s.Blobs.Open(sealed.ContentHash)
	if errors.Is(err, fs.ErrNotExist) {
		return c, errors.New("it is not on this machine")
	}
	if err != nil {
		return c, err
	}
	defer stored.Close()
	opened, err := s.Sealer.Open(stored)
	if err != nil {
		return c, err
	}
	content := bufio.NewReader(opened)
	header, err := content.ReadBytes('\n')
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(header, &c); err != nil {
		return c, err
	}
	c.Sealed = &sealed
	return c, use(content)
}

// verify reads all of a checkpoint, so that no part of a damaged one is ever used.
func (s Checkpoints) verify(sealed domain.Artifact) (domain.Checkpoint, error) {
	return s.read(sealed, copyTo(io.Discard))
}

// Transcript returns a function that writes a checkpoint's transcript, once that is known to be whole.
func (s Checkpoints) Transcript(sealed domain.Artifact) (func(io.Writer) error, error) {
	if _, err := s.verify(sealed); err != nil {
		return nil, domain.Problemf(domain.CodeSettings, "the checkpoint %s cannot be read: %v", sealed.ID, err).
			Then("Restore a backup with its key, or see what the agent did with: agentos logs GOAL")
	}
	return func(w io.Writer) error {
		_, err := s.read(sealed, copyTo(w))
		return err
	}, nil
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}

// forget removes the transcripts of checkpoints that are off the record, other than the artifact in use.
func (s Checkpoints) forget(job Job, dropped []domain.Checkpoint, inUse string) {
	for _, c := range dropped {
		if c.Sealed == nil || c.Sealed.ID == inUse {
			continue
		}
		if err := s.Blobs.RemoveSealed(c.Sealed.ContentHash); err != nil {
			job.Log.Warn("an old checkpoint could not be removed: %v", err)
		}
	}
}

// describe returns a checkpoint of commits, with the attempt's grants and questions as they are on record.
func (a *Agents) describe(ctx context.Context, job Job, commits domain.Commits) (domain.Checkpoint, error) {
	state, err := a.Store.RunState(ctx, job.Attempt.RunID)
	if err != nil {
		return domain.Checkpoint{}, err
	}
	recorded := state.Attempt(job.Attempt.ID)
	c := domain.Checkpoint{Commits: job.Attempt.From.With(commits), ProfileID: recorded.ProfileID, ManifestDigest: digest(recorded.Manifest)}
	for _, item := range state.Inbox {
		if item.Status == domain.ItemOpen && item.TaskID == job.Attempt.TaskID {
			c.Questions = append(c.Questions, item.ID)
		}
	}
	return c, nil
}

func digest(manifest *domain.Manifest) string {
	text, _ := json.Marshal(manifest) // it is strings and booleans
	return domain.Hash(string(text))
}
