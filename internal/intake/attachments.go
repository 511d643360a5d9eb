package intake

import (
	"io"
	"mime"
	"path"
	"time"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/store"
)

// Attach is a file for a goal or a task. Its agents find it in $AGENTOS_ATTACHMENTS.
type Attach struct {
	Name   string `json:"name"`
	Text   string `json:"text,omitempty" doc:"Its content."`
	Upload string `json:"upload,omitempty" doc:"In place of text: what POST /uploads returned."`
}

const maxAttachments = 100

// Files stores attachments, and describes them as artifacts of no run yet.
func (in *Intake) Files(attachments []Attach, by string) ([]domain.Artifact, error) {
	if len(attachments) > maxAttachments {
		return nil, domain.Problemf(domain.CodeTooLarge, "there are over %d attachments", maxAttachments).Then("Pack them in an archive.")
	}
	var files []domain.Artifact
	seen := map[string]bool{}
	for _, a := range attachments {
		if err := domain.CheckAttachmentName(a.Name); err != nil {
			return nil, err
		}
		if seen[a.Name] || a.Text != "" && a.Upload != "" {
			return nil, invalid("the attachment %s is given twice", a.Name).Then("Give each file a name of its own, and either text or an upload.")
		}
		ref, err := in.content(a)
		if err != nil {
			return nil, err
		}
		now := time.Now().UTC()
		seen[a.Name], files = true, append(files, store.BlobArtifact(ref, domain.Artifact{
			Kind: domain.ArtifactFile, Name: a.Name, MimeType: mime.TypeByExtension(path.Ext(a.Name)),
			Provenance: domain.Provenance{Method: "attached by " + by, StartedAt: now, EndedAt: now},
		}))
	}
	return files, nil
}

func (in *Intake) content(a Attach) (blob.Ref, error) {
	if a.Upload == "" {
		return in.Blobs.Put([]byte(a.Text))
	}
	content, err := in.Blobs.Open(a.Upload)
	if err != nil {
		return blob.Ref{}, invalid("there is no upload for %s", a.Name).Then("Send the file to POST /uploads, and pass on its answer.")
	}
	defer content.Close()
	size, err := io.Copy(io.Discard, content)
	return blob.Ref{Hash: a.Upload, Size: size}, err
}
