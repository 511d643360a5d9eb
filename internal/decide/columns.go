package decide

import (
	"cmp"
	"slices"

	"agentos/internal/domain"
)

// reflectRun makes the tasks and the goal say what the run says.
func (t *Turn) reflectRun() {
	s := t.State
	if due := s.Run.ArchiveAt; !due.IsZero() && !t.Now.Before(due) {
		_ = t.Archive(s.Tasks[0].ID, true) // it has completed
	}
	placeRoot(s)
	started := map[string]bool{}
	for _, task := range slices.Backward(s.Tasks[1:]) {
		if task.Commits != nil {
			started[task.ID], started[task.ParentID] = true, true
		}
		placeBelow(s, task, started[task.ID])
	}
	if s.Goal != nil && len(t.Notes) > 0 {
		s.Goal.Standing, s.Goal.UpdatedAt = s.Standing(), t.Now
	}
}

const atGate = "it waits for your approval"

func placeRoot(s *domain.RunState) {
	task := s.Tasks[0]
	task.Cause, task.Unverified = "", false
	switch status := s.Run.Status; {
	case status == domain.Completed:
		task.Status, task.Unverified = domain.TaskDone, len(s.Run.Criteria) == 0 && task.Role != domain.RoleOperator && !task.Gate
	case task.Role == domain.RoleOperator && s.Run.Ending == nil:
		task.Status = cmp.Or(task.Status, domain.TaskTodo)
	case status == domain.Blocked && s.GateOf(task.ID) != nil:
		task.Status, task.Cause = domain.TaskReview, atGate
	case status == domain.Active || status == domain.Blocked:
		task.Status = domain.TaskDoing
	case status == domain.Draft || status == domain.AwaitingApproval:
		task.Status = domain.TaskTodo
	default:
		task.Status, task.Cause = domain.TaskReview, s.Run.Ending.Cause
	}
}

func placeBelow(s *domain.RunState, task *domain.Task, started bool) {
	if task.Open() {
		task.Cause = ""
	}
	switch ending := s.Run.Ending; {
	case task.Closed == domain.Finished:
		task.Status, task.Unverified = domain.TaskDone, task.Card() && !verified(s, task)
	case !task.Open():
		task.Status = domain.TaskReview
	case s.Run.Status.Final() || task.Card() && started && ending != nil:
		task.Status, task.Cause = domain.TaskReview, ending.Cause
	case task.Card() && s.GateOf(task.ID) != nil:
		task.Status, task.Cause = domain.TaskReview, atGate
	case started && ending == nil:
		task.Status = domain.TaskDoing
	default:
		task.Status = domain.TaskTodo
	}
}
