package domain

import (
	"slices"
	"strings"
	"time"
)

// Scope says whom an entry of memory is for.
type Scope string

// The scopes. Only a project's entries belong to one; the others are shared by all.
const (
	ScopeUser         Scope = "user"
	ScopeProject      Scope = "project"
	ScopeOrganization Scope = "organization"
)

// Scopes lists every Scope.
var Scopes = []Scope{ScopeUser, ScopeProject, ScopeOrganization}

// Sensitivity says which attempts may be told an entry.
type Sensitivity string

// The levels.
const (
	Public       Sensitivity = "public"       // also those of a run that outside text started
	Internal     Sensitivity = "internal"     // those of any other run
	Confidential Sensitivity = "confidential" // of these, the ones that are granted it
)

// Sensitivities lists every Sensitivity, from the lowest.
var Sensitivities = []Sensitivity{Public, Internal, Confidential}

// Higher returns the stricter of two levels.
func (s Sensitivity) Higher(other Sensitivity) Sensitivity {
	if slices.Index(Sensitivities, other) > slices.Index(Sensitivities, s) {
		return other
	}
	return s
}

// MemoryKind tells what was found out from what was settled.
type MemoryKind string

// The kinds. A decision is the operator's, and is told whatever the task is about.
const (
	MemoryFact     MemoryKind = "fact"
	MemoryDecision MemoryKind = "decision"
)

// MemoryStatus says whether an entry is in use.
type MemoryStatus string

// The statuses. A retired entry is never served, and stays as the record of what attempts were told.
const (
	MemoryActive  MemoryStatus = "active"
	MemoryRetired MemoryStatus = "retired"
)

// AuthorKind says what sort of party wrote something.
type AuthorKind string

// The kinds of author.
const (
	ByOperator   AuthorKind = "operator"
	ByAgent      AuthorKind = "agent"
	ByPostmortem AuthorKind = "postmortem"
	ByObserver   AuthorKind = "observed" // the control plane itself
)

// Author is where an entry or a proposal comes from.
type Author struct {
	Kind         AuthorKind `json:"kind" enum:"operator,agent,postmortem,observed"`
	Name         string     `json:"name"`
	RunID        string     `json:"runId,omitempty"`
	AttemptID    string     `json:"attemptId,omitempty"`
	PostmortemID string     `json:"postmortemId,omitempty"`
	Outside      bool       `json:"outside,omitempty" doc:"Outside text, such as a webhook's, started the run."`
}

// EvidenceLink points into a run's record. Retention removes nothing that a link can name.
type EvidenceLink struct {
	RunID      string `json:"runId"`
	AttemptID  string `json:"attemptId,omitempty"`
	EvidenceID string `json:"evidenceId,omitempty"`
	Claim      string `json:"claim,omitempty"`
}

// Knowledge is what an entry says, and to whom.
type Knowledge struct {
	Text        string      `json:"text"`
	Subject     string      `json:"subject,omitempty" doc:"What it is about, in a few words. Two entries on one subject contradict each other."`
	Kind        MemoryKind  `json:"kind,omitempty" enum:"fact,decision" doc:"Default: fact."`
	Scope       Scope       `json:"scope,omitempty" enum:"user,project,organization" doc:"Default: project."`
	Repo        string      `json:"repo,omitempty" doc:"Only attempts with this repository are told: the project's name for it, or else its path or URL."`
	Sensitivity Sensitivity `json:"sensitivity,omitempty" enum:"public,internal,confidential" doc:"Default: internal."`
	Confidence  Level       `json:"confidence,omitempty" enum:"low,moderate,high" doc:"Default: high."`
	// ReviewAt and ExpiresAt are never both unset in an entry.
	ReviewAt  time.Time      `json:"reviewAt,omitzero" doc:"From then it is listed as due, and still served."`
	ExpiresAt time.Time      `json:"expiresAt,omitzero" doc:"From then it is not served."`
	Evidence  []EvidenceLink `json:"evidence,omitempty"`
}

// Memory is one entry. Its text never changes: another entry replaces it.
type Memory struct {
	ID      string `json:"id"`
	Project string `json:"project,omitempty" doc:"Set for the project scope alone."`
	Knowledge
	Source     Author       `json:"source"`
	Owner      string       `json:"owner" doc:"Who wrote or accepted it."`
	Status     MemoryStatus `json:"status" enum:"active,retired"`
	ReplacedBy string       `json:"replacedBy,omitempty"`
	// Samples are the last measurements behind an observed duration.
	Samples     []Duration `json:"samples,omitempty"`
	CreatedAt   time.Time  `json:"createdAt"`
	ConfirmedAt time.Time  `json:"confirmedAt" doc:"When it was last known to hold."`
}

// Served reports whether the entry may still be told to anyone.
func (m Memory) Served(now time.Time) bool {
	return m.Status == MemoryActive && (m.ExpiresAt.IsZero() || now.Before(m.ExpiresAt))
}

// Clearance is the part of memory that one attempt may read.
type Clearance struct {
	Project string
	Scopes  []Scope
	Repos   []string
	Ceiling Sensitivity
}

// ClearanceOf works out what a manifest may read in a run, as that attempt sees it.
func ClearanceOf(run Run, allows func(GrantKind, string) bool) Clearance {
	c := Clearance{Project: run.Project, Ceiling: Internal}
	c.Scopes = slices.DeleteFunc(slices.Clone(Scopes), func(scope Scope) bool { return !allows(GrantMemoryRead, string(scope)) })
	for _, checkout := range run.Workspace.Checkouts {
		c.Repos = append(c.Repos, checkout.Repo.Resource())
	}
	if run.Outside() {
		c.Ceiling = Public
	} else if allows(GrantConfidential, "*") {
		c.Ceiling = Confidential
	}
	return c
}

// Covers reports whether the clearance reaches an entry.
func (c Clearance) Covers(m Memory) bool {
	return slices.Contains(c.Scopes, m.Scope) && (m.Scope != ScopeProject || m.Project == c.Project) &&
		(m.Repo == "" || slices.Contains(c.Repos, m.Repo)) && c.Ceiling.Higher(m.Sensitivity) == c.Ceiling
}

// Outside reports whether text from a stranger set the run going. A follow-up inherits such text with its label.
func (r *Run) Outside() bool {
	if r.Source != nil {
		return r.Source.Kind != FromAutomation && r.Source.Kind != FromTask
	}
	return strings.Contains(r.Context, "<untrusted ") || strings.Contains(r.Objective, "<untrusted ")
}

// Recall is the Data of EventMemory. It names the entries without their text, as a run's events may be shared in a proof.
type Recall struct {
	// Search is set when the agent asked, and not when the entries stood in its brief.
	Search   bool     `json:"search,omitempty"`
	EntryIDs []string `json:"entryIds"`
}
