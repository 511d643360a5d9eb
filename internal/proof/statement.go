// Package proof exports what a goal came to as one signed file, checks such a file
// offline, and repeats its checks. docs/proof.md describes the format.
package proof

import (
	"time"

	"agentos/internal/domain"
	"agentos/internal/repo"
)

const (
	statementType = "https://in-toto.io/Statement/v1"
	// PredicateType names the schema of Record.
	PredicateType = "urn:agentos:proof:v1"
)

// CodeUnverified says that a file is not a whole proof by a trusted key.
const CodeUnverified domain.Code = "unverified"

func unverified(format string, args ...any) *domain.Problem {
	return domain.Problemf(CodeUnverified, "the proof does not verify: "+format, args...).Then("Rely on nothing in it, and ask for a new copy.")
}

// Statement is an in-toto Statement v1.
type Statement struct {
	Type          string    `json:"_type"`
	Subject       []Subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Record    `json:"predicate"`
}

// Subject is a commit or a member that the statement is about.
type Subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// Record is all that the signer states about a goal.
type Record struct {
	Exporter    string               `json:"exporter"` // the program and its version
	ExportedAt  time.Time            `json:"exportedAt"`
	Goal        domain.Goal          `json:"goal"`
	Commits     domain.Commits       `json:"commits"`
	Cost        Cost                 `json:"cost"`
	Evidence    []domain.Evidence    `json:"evidence"`
	Evaluations []*domain.Evaluation `json:"evaluations"`
	// Approvals are the operator's answers. The acceptance of a result is on its criteria too.
	Approvals []*domain.InboxItem `json:"approvals"`
	Artifacts []domain.Artifact   `json:"artifacts"`
	Events    Chain               `json:"events"`
	// Sources are the repositories, unless the code was left out.
	Sources []Source `json:"sources"`
}

// Cost is what the goal's model calls came to.
type Cost struct {
	Spend  domain.Money `json:"spendUsd"`
	Tokens int64        `json:"tokens"`
}

// Content identifies the bytes of one of the file's members.
type Content struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// Chain is the run's event log.
type Chain struct {
	Content
	Count int64  `json:"count"`
	Head  string `json:"head"` // the last event's hash
}

// Source is one mirror's part of the code, as a git pack.
type Source struct {
	Content
	Mirror string `json:"mirror"`
	repo.Snapshot
}

// statementOf is about the commits of the repositories that the goal could change, its artifacts and its events.
func statementOf(r Record) Statement {
	s := Statement{Type: statementType, PredicateType: PredicateType, Predicate: r}
	for _, c := range r.Goal.Workspace.Checkouts {
		if c.Write {
			s.Subject = append(s.Subject, Subject{c.Repo.Name, map[string]string{"gitCommit": r.Commits[c.Repo.Name]}})
		}
	}
	for _, a := range r.Artifacts {
		s.Subject = append(s.Subject, Subject{artifactMember(a).name, map[string]string{"sha256": a.ContentHash}})
	}
	s.Subject = append(s.Subject, Subject{eventsName, map[string]string{"sha256": r.Events.SHA256}})
	return s
}

func (r Record) artifact(id string) (_ domain.Artifact, held bool) {
	for _, a := range r.Artifacts {
		if a.ID == id {
			return a, true
		}
	}
	return domain.Artifact{}, false
}
