package domain

import "slices"

// AgentSession is an agent's attempt, as it is shown apart from its run.
type AgentSession struct {
	Attempt
	Project string `json:"project"`
	GoalID  string `json:"goalId,omitempty"`
	Title   string `json:"title" doc:"Its run's."`
	Phase   string `json:"phase" enum:"starting,running,waiting-inbox,committing,destroyed,failed" doc:"Its sandbox is gone once it is destroyed or failed."`
}

// Session describes one of the run's attempts.
func (s *RunState) Session(id string) AgentSession {
	a := s.Attempt(id)
	return AgentSession{Attempt: *a, Project: s.Run.Project, GoalID: s.Run.GoalID, Title: s.Run.Title, Phase: s.phaseOf(a)}
}

func (s *RunState) phaseOf(a *Attempt) string {
	switch {
	case !a.Live() && (a.End.Reason.Failure() || a.End.Reason == EndError || a.End.Reason == EndDenied):
		return "failed"
	case !a.Live():
		return "destroyed"
	case a.End != nil || a.Halted:
		return "committing"
	case a.Manifest == nil:
		return "starting"
	case slices.ContainsFunc(s.Inbox, func(item *InboxItem) bool { return item.AttemptID == a.ID && item.Status == ItemOpen }):
		return "waiting-inbox"
	}
	return "running"
}
