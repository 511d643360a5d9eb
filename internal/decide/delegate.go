package decide

import (
	"cmp"
	"fmt"
	"strings"

	"agentos/internal/domain"
)

const (
	maxDepth       = 4
	maxDelegations = 50
)

// Delegate puts a task below that of a running attempt. It starts when that attempt has ended, so
// that a parent never holds a sandbox while it waits. left is what the attempt may still spend.
func (t *Turn) Delegate(attemptID string, fence int64, child domain.Task, left domain.Money) error {
	a, err := t.working(attemptID, fence)
	if err != nil {
		return err
	}
	s, depth, delegated := t.State, 1, 0
	parent := s.Task(a.TaskID)
	var f faults
	for above := parent; above != nil; above = s.Task(above.ParentID) {
		if f.when(above.Agent == child.Agent, "%s is itself waiting for this work", child.Agent); above.Origin != domain.Delegated {
			break
		}
		depth++
	}
	for _, task := range s.Tasks {
		if task.Origin != domain.Delegated {
			continue
		}
		// An agent that starts over asks for the same again.
		if delegated++; task.ParentID == parent.ID && task.Agent == child.Agent && task.Name == child.Name && task.Description == child.Description {
			return domain.Problemf(domain.CodeConflict, "you have delegated this already").Then("%s", cmp.Or(report(s, task), "End your turn, and it starts."))
		}
		// What its siblings were promised is no longer the parent's to give. A share of its own has shrunk by that already.
		if task.ParentID == parent.ID && task.Open() && parent.Slice == 0 {
			left -= task.Slice
		}
	}
	child.Slice = cmp.Or(child.Slice, left/2)
	f.when(depth > maxDepth, "delegation may go %d deep", maxDepth)
	f.when(delegated >= maxDelegations, "a run may delegate %d times", maxDelegations)
	f.when(child.Slice < domain.Cent || child.Slice >= left, "its budget must be at least a cent, and less than the %s that you have left", max(left, 0))
	f.when(child.Name == "" || child.Name != domain.Headline(child.Name, 200), "it needs a name of one line and up to 200 characters")
	f.when(strings.TrimSpace(child.Description) == "" || len(child.Description) > maxAnswer, "it needs a description of up to 16 KiB")
	if err := f.refusal("delegation"); err != nil {
		return err
	}
	child.ParentID, child.Origin, child.Role, child.Subject = parent.ID, domain.Delegated, domain.RoleBuild, a.ID
	t.apply(domain.Decision{Action: domain.Continue, Reason: fmt.Sprintf("%s delegates to %s, with %s: %s", a.Agent, child.Agent, child.Slice, child.Name), Spawn: []domain.Task{child}})
	return nil
}

// reportsTo tells an agent what came of the tasks that one of its attempts delegated.
func reportsTo(s *domain.RunState, a *domain.Attempt) string {
	return reportsOf(s, func(t *domain.Task) bool { return t.Origin == domain.Delegated && t.Subject == a.ID })
}

// specialistsOf tells a step's agent what came of the specialists that went before it.
func specialistsOf(s *domain.RunState, step *domain.Task) string {
	return reportsOf(s, func(t *domain.Task) bool { return t.Origin == domain.Consulted && t.ParentID == step.ID })
}

func reportsOf(s *domain.RunState, match func(*domain.Task) bool) string {
	var reports []string
	for _, task := range s.Tasks {
		if match(task) {
			reports = append(reports, report(s, task))
		}
	}
	return strings.Join(reports, "\n\n")
}

func report(s *domain.RunState, task *domain.Task) string {
	switch last := s.LatestOn(task.ID, domain.KindAgent); {
	case task.Open():
		return ""
	case task.Closed == domain.Finished && last != nil:
		return fmt.Sprintf("%s has finished %q, and its work is merged into yours. Its own account, which nobody has checked:\n%s", task.Agent, task.Name, last.Summary)
	default:
		return fmt.Sprintf("%s did not finish %q, and none of its work is in yours: %s", task.Agent, task.Name, task.Cause)
	}
}
