package proof

import (
	"slices"
	"time"

	"agentos/internal/domain"
)

// Basis says what a criterion's status rests on.
type Basis string

// The bases. Only the first can be repeated by anyone.
const (
	ByCheck    Basis = "check"
	ByModel    Basis = "model"
	ByOperator Basis = "operator"
	ByWaiver   Basis = "waiver"
	ByNothing  Basis = "nothing" // it was not judged
)

// Report is what a verified proof says, in short.
type Report struct {
	GoalID string        `json:"goalId"`
	Title  string        `json:"title"`
	Status domain.Status `json:"status"`
	// Proven says that the goal was completed on checks alone, and that no repeat disagreed.
	Proven     bool               `json:"proven"`
	Cause      string             `json:"cause,omitempty"` // why it ended as it did
	Bases      domain.Commits     `json:"bases"`
	Commits    domain.Commits     `json:"commits"`
	Attached   domain.Attachments `json:"attached,omitempty"`
	Criteria   []Finding          `json:"criteria"`
	KeyID      string             `json:"keyId"`
	ExportedAt time.Time          `json:"exportedAt"`
	Cost
	Events    int64 `json:"events"`
	Artifacts int   `json:"artifacts"`
	HasCode   bool  `json:"hasCode"`
}

// Finding is what a proof says of one criterion.
type Finding struct {
	domain.Criterion
	Basis Basis  `json:"basis"`
	Rerun *Rerun `json:"rerun,omitempty"`
}

// Report sums the proof up, with what a repeat of its checks found, if there was one.
func (p *Proof) Report(reruns ...Rerun) Report {
	goal := p.Goal
	r := Report{
		GoalID: goal.ID, Title: goal.Title, Status: goal.Status, Proven: goal.Status == domain.Completed, Bases: goal.Workspace.Bases(), Commits: p.Commits, Attached: goal.Attached,
		KeyID: p.Signer.ID(), ExportedAt: p.ExportedAt, Cost: p.Cost, Events: p.Events.Count, Artifacts: len(p.Artifacts), HasCode: len(p.Sources) > 0,
	}
	if goal.Ending != nil {
		r.Cause = goal.Ending.Cause
	}
	for _, c := range goal.Criteria {
		f := Finding{Criterion: c, Basis: p.basis(c)}
		if at := slices.IndexFunc(reruns, func(rerun Rerun) bool { return rerun.CriterionID == c.ID }); at >= 0 {
			f.Rerun = &reruns[at]
		}
		r.Criteria, r.Proven = append(r.Criteria, f), r.Proven && f.Basis == ByCheck
	}
	r.Proven = r.Proven && !r.Disputed()
	return r
}

// Disputed reports whether a repeated check disagreed with the proof.
func (r Report) Disputed() bool {
	return slices.ContainsFunc(r.Criteria, func(f Finding) bool { return f.Rerun != nil && f.Rerun.Agreement == Disagrees })
}

func (r Record) basis(c domain.Criterion) Basis {
	cites := func(match func(domain.Evidence) bool) bool {
		return slices.ContainsFunc(r.Evidence, func(e domain.Evidence) bool { return match(e) && slices.Contains(c.EvidenceIDs, e.ID) })
	}
	switch {
	case c.Status == domain.Pending:
		return ByNothing
	case c.Status == domain.Waived:
		return ByWaiver
	case c.Approval != nil || c.Evaluator.Type == domain.EvaluatorHuman || cites(func(e domain.Evidence) bool { return e.Kind == domain.EvidenceApproval }):
		return ByOperator
	case cites(func(e domain.Evidence) bool { return e.Reproducibility == domain.Subjective }):
		return ByModel
	default:
		return ByCheck
	}
}
