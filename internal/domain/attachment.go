package domain

import (
	"maps"
	"slices"
	"strings"
)

// Attachment is the latest file of one name that a run's agents have attached.
type Attachment struct {
	ArtifactID string `json:"artifactId"`
	Hash       string `json:"hash"`
}

// Attachments are by name.
type Attachments map[string]Attachment

// With returns a copy, in which other's replace those of the same name.
func (a Attachments) With(other Attachments) Attachments {
	if len(other) == 0 {
		return a
	}
	merged := Attachments{}
	maps.Copy(merged, a)
	maps.Copy(merged, other)
	return merged
}

// digest names a result: its commits and its attachments.
func digest(commits Commits, attached Attachments) string {
	if len(attached) == 0 {
		return commits.Digest()
	}
	parts := []string{commits.Digest()}
	for _, name := range slices.Sorted(maps.Keys(attached)) {
		parts = append(parts, name, attached[name].Hash)
	}
	return Hash(parts...)
}

// Digest names the run's latest work.
func (r *Run) Digest() string { return digest(r.Commits, r.Attachments) }

// Digest names the work that an attempt starts from.
func (d Dispatch) Digest() string { return digest(d.From, d.Attached) }

// BaseDigest names what is there before any work.
func (w Workspace) BaseDigest() string { return digest(w.Bases(), w.Attached) }

// CheckAttachmentName refuses what could not be a file in one folder.
func CheckAttachmentName(name string) error {
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, "/\\\x00") || len(name) > 200 || name != Headline(name, 200) {
		return Problemf(CodeInvalid, "%q is not a file name", name).Then("Give one such as report.md, with no folder.")
	}
	return nil
}
