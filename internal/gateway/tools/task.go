package tools

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"mime"
	"path"
	"slices"

	"agentos/internal/authority"
	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/link"
	"agentos/internal/store"
)

func (d *Door) taskGet(ctx context.Context, live authority.Live, _ struct{}) (string, error) {
	artifacts, err := store.List[domain.Artifact](ctx, d.Store, d.Attempt.RunID)
	if err != nil {
		return "", err
	}
	attachments := slices.AppendSeq([]string{}, maps.Keys(d.Attempt.Attached))
	for _, artifact := range artifacts {
		if artifact.Kind == domain.ArtifactFile && artifact.AttemptID == d.Attempt.ID {
			attachments = append(attachments, artifact.Name)
		}
	}
	slices.Sort(attachments)
	criteria := []string{}
	for _, criterion := range d.State.Run.Criteria {
		criteria = append(criteria, criterion.Statement)
	}
	task := d.State.Task(d.Attempt.TaskID)
	grants := slices.DeleteFunc(slices.Clone(live.Manifest.Grants), func(g domain.Grant) bool { return !live.Allows(g.Kind, g.Resource) })
	left, err := d.left(ctx, true)
	if err != nil {
		return "", err
	}
	return asJSON(map[string]any{
		"id": task.ID, "name": task.Name, "description": task.Description, "project": task.Project, "agent": task.Agent,
		"attempt": d.Attempt.Number, "criteria": criteria, "approvalGate": task.Gate, "attachments": slices.Compact(attachments), "grants": grants, "budgetLeftUsd": left,
	})
}

type words struct {
	Text string `json:"text"`
}

func (d *Door) taskNote(ctx context.Context, _ authority.Live, in words) (string, error) {
	return "Noted.", d.post(ctx, in.Text, true)
}

func (d *Door) post(ctx context.Context, text string, note bool) error {
	return d.Store.Say(ctx, domain.Message{RunID: d.Attempt.RunID, AttemptID: d.Attempt.ID, From: d.Attempt.Agent, Note: note, Text: text, At: d.Log.Now()})
}

// source is the content of a file to keep: given in the call, or in the sandbox.
type source struct {
	Content *string `json:"content,omitempty" jsonschema:"the text; or give from"`
	From    string  `json:"from,omitempty" jsonschema:"a file in your sandbox, for content that is long or not text"`
}

func (d *Door) copySource(ctx context.Context, s source, to io.Writer) error {
	if (s.Content == nil) == (s.From == "") {
		return invalid("the content is missing, or given twice").Then("Give either content or from.")
	}
	if to = (counted{to, d.Keep}); s.Content != nil {
		_, err := io.WriteString(to, *s.Content)
		return err
	}
	err := d.ReadFile(ctx, s.From, to)
	switch {
	case errors.Is(err, link.ErrTooLarge) || errors.Is(err, blob.ErrTooLarge):
		return domain.Problemf(domain.CodeTooLarge, "%s is over the limit of 2 GiB", s.From).Then("Split it.")
	case errors.Is(err, fs.ErrNotExist):
		return invalid("there is no file %s in your sandbox", s.From).Then("Check the path.")
	}
	return err
}

// counted writes only what count allows.
type counted struct {
	io.Writer
	count func(bytes int) error
}

func (c counted) Write(p []byte) (int, error) {
	if err := c.count(len(p)); err != nil {
		return 0, err
	}
	return c.Writer.Write(p)
}

type attachment struct {
	Name string `json:"name" jsonschema:"a file name, such as report.md"`
	source
}

func (d *Door) taskAttach(ctx context.Context, _ authority.Live, in attachment) (string, error) {
	if err := domain.CheckAttachmentName(in.Name); err != nil {
		return "", err
	}
	ref, err := d.Blobs.Write(func(w io.Writer) error { return d.copySource(ctx, in.source, w) })
	if err != nil {
		return "", err
	}
	now := d.Log.Now()
	artifact := store.BlobArtifact(ref, domain.Artifact{
		RunID: d.Attempt.RunID, AttemptID: d.Attempt.ID, Kind: domain.ArtifactFile, Name: in.Name, MimeType: mime.TypeByExtension(path.Ext(in.Name)),
		Provenance: domain.Provenance{Method: "attached by " + d.Attempt.Agent, StartedAt: now, EndedAt: now},
	})
	note := domain.Note{Type: domain.EventCall, AttemptID: d.Attempt.ID, At: now, Text: "task_attach " + in.Name + ", as " + artifact.ID}
	return "Attached.", store.Post(ctx, d.Store, artifact, note)
}

type finishing struct {
	Summary string `json:"summary,omitempty" jsonschema:"what you did, and what you are unsure of"`
	Outcome string `json:"outcome,omitempty" jsonschema:"done, review if only the operator may mark it done, or failed if you could not do it. Default: whichever of the first two applies"`
}

func (d *Door) taskFinish(_ context.Context, _ authority.Live, in finishing) (string, error) {
	if !slices.Contains([]string{"", "done", "review", "failed"}, in.Outcome) {
		return "", invalid("%q is not an outcome", in.Outcome).Then("Say done or failed.")
	}
	d.mu.Lock()
	d.finish = Finish{Summary: in.Summary, Failed: in.Outcome == "failed"}
	d.mu.Unlock()
	if in.Outcome == "done" && d.State.Task(d.Attempt.TaskID).Gate {
		return "", refusal("this task has an approval gate, so only the operator can mark it done. It goes to review when you end your turn")
	}
	d.record("task_finish %s", in.Outcome)
	return "Recorded. End your turn now.", nil
}
