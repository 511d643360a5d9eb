package domain

import (
	"maps"
	"slices"
)

// Standing is where a run stands, in short.
type Standing struct {
	RunID string `json:"runId"`
	Agent string `json:"agent"`
	Mandate
	Status     Status     `json:"status"`
	StopReason StopReason `json:"stopReason"`
	Ending     *Ending    `json:"ending,omitempty"`
	// Commit and Branch are those of the first of Changes, or empty.
	Commit   string            `json:"commit"`
	Branch   string            `json:"branch"`
	Changes  []RepoChange      `json:"changes,omitempty"`
	Pushed   map[string]Pushed `json:"pushed,omitempty" doc:"What each repository's remote last got."`
	Pull     *PullRequest      `json:"pullRequest,omitempty"`
	Attached Attachments       `json:"attached,omitempty"`
	Attempts int               `json:"attempts"` // by an agent
}

// Step is a task in short.
type Step struct {
	ID     string     `json:"id"`
	Name   string     `json:"name"`
	Agent  string     `json:"agent,omitempty"`
	Role   Role       `json:"role"`
	Origin Origin     `json:"origin,omitempty"`
	Status TaskStatus `json:"status"`
	Cause  string     `json:"cause,omitempty"`
	Closed Closure    `json:"closed,omitempty"`
	// Unmerged says that it has commits which are not in the run's result.
	Unmerged  bool     `json:"unmerged,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
}

// RepoChange is the latest work in one repository.
type RepoChange struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	Branch string `json:"branch"` // empty unless it holds Commit
}

// Standing sums the run up.
func (s *RunState) Standing() Standing {
	run := s.Run
	standing := Standing{RunID: run.ID, Agent: s.Tasks[0].Agent, Mandate: run.Mandate, Status: run.Status, Ending: run.Ending, Attempts: s.AgentAttempts()}
	standing.Criteria, standing.Attached = slices.Clone(run.Criteria), run.Attachments
	standing.Pushed, standing.Pull = run.Outward.Pushed, s.Tasks[0].Pull
	if run.Status == Stopped {
		standing.StopReason = run.Ending.StopReason
	}
	for _, checkout := range run.Workspace.Checkouts {
		change := RepoChange{Repo: checkout.Repo.Name, Commit: run.Commits[checkout.Repo.Name]}
		if change.Commit == checkout.Base {
			continue
		}
		if delivered := run.Delivered[change.Repo]; delivered.Commit == change.Commit {
			change.Branch = delivered.Branch
		}
		if pushed := run.Outward.Pushed[change.Repo]; !checkout.Repo.Local && pushed.Commit == change.Commit {
			change.Branch = pushed.Branch
		}
		if standing.Changes = append(standing.Changes, change); standing.Commit == "" {
			standing.Commit, standing.Branch = change.Commit, change.Branch
		}
	}
	return standing
}

// Steps sums up the tasks below the run's own.
func (s *RunState) Steps() (steps []Step) {
	for _, t := range s.Tasks[1:] {
		steps = append(steps, Step{
			ID: t.ID, Name: t.Name, Agent: t.Agent, Role: t.Role, Origin: t.Origin, Status: t.Status, Closed: t.Closed, Cause: t.Cause, DependsOn: t.DependsOn,
			Unmerged: t.Closed != Finished && !maps.Equal(t.Commits, t.Base),
		})
	}
	return steps
}

// Subject names what the operator filed: "goal" or "task", and its id.
func (s *RunState) Subject() (noun, id string) {
	if s.Run.GoalID != "" {
		return "goal", s.Run.GoalID
	}
	return "task", s.Tasks[0].ID
}

// Command is the operator's command that does verb to the run.
func (s *RunState) Command(verb string) string {
	noun, id := s.Subject()
	return "agentos " + noun + " " + verb + " " + id
}

// Proven reports a goal that is completed on checks alone, with no waiver and nobody's judgement.
func (s *RunState) Proven() bool {
	return s.Goal != nil && s.Run.Status == Completed &&
		!slices.ContainsFunc(s.Run.Criteria, func(c Criterion) bool { return c.Status != Passed || c.Approval != nil || c.JudgedBy != "" })
}
