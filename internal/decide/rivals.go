package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"agentos/internal/domain"
)

// maxRivals bounds one fork, and maxForks the forks of a plan.
const (
	maxRivals = 3
	maxForks  = 5
)

// fork has rivals do a task side by side, each from its present work and blind to the others'.
func fork(task *domain.Task, rivals int, reason, instructions string) domain.Decision {
	decision := domain.Decision{Action: domain.Fork, Reason: about(task, reason)}
	for i := range rivals {
		decision.Spawn = append(decision.Spawn, domain.Task{
			ParentID: task.ID, Origin: domain.Rival, Role: domain.RoleBuild, Agent: task.Agent, Repos: task.Repos, Slice: task.Slice / domain.Money(rivals+1),
			Name: fmt.Sprintf("%s (rival %d)", task.Name, i+1), ExpectedOutputs: task.ExpectedOutputs,
			Description: fmt.Sprintf("%s\n\n%s\n\nOthers do this task at the same time, and the best result wins. %s", task.Description, instructions, leanings[i]),
		})
	}
	return decision
}

// leanings keep rivals from being the same attempt made twice.
var leanings = [maxRivals]string{
	"Take the most direct approach.",
	"Take the approach that you would try if the most direct one had failed.",
	"Question what the task takes for granted, and take the approach that follows.",
}

// driveRivals has each rival's work checked, and then merges the best.
func driveRivals(s *domain.RunState, rivals []*domain.Task, now time.Time) step {
	judged := map[*domain.Task]*domain.Evaluation{}
	for _, rival := range rivals {
		next := drive(s, rival, now)
		if next.finished != nil {
			judged[rival], next = checked(s, rival, next.finished, now)
		}
		if next.impasse != nil {
			return giveUp(rival, next.impasse)
		}
		if next.decision != nil {
			return next
		}
	}
	if slices.ContainsFunc(rivals, func(rival *domain.Task) bool { return judged[rival] == nil }) {
		return step{}
	}
	if len(rivals) == 1 {
		return contribute(s, rivals[0], now)
	}
	idle := func(rival *domain.Task) int {
		if maps.Equal(rival.Commits, rival.Base) && len(rival.Attachments) == 0 {
			return 1
		}
		return 0
	}
	winner := slices.MinFunc(rivals, func(a, b *domain.Task) int {
		x, y := judged[a], judged[b]
		return cmp.Or(idle(a)-idle(b), passes(y)-passes(x), len(x.Doubts)-len(y.Doubts), x.Lines-y.Lines)
	})
	score := func(rival *domain.Task) string {
		e := judged[rival]
		return fmt.Sprintf("%d of %d criteria, %s and %s changed", passes(e), len(e.Results), domain.Count(len(e.Doubts), "doubt"), domain.Count(e.Lines, "line"))
	}
	decision := domain.Decision{Action: domain.Continue, Reason: fmt.Sprintf("%s wins, with %s", winner.Name, score(winner))}
	for _, rival := range rivals {
		if rival != winner {
			decision.Close = append(decision.Close, domain.Closing{TaskID: rival.ID, As: domain.Dropped, Cause: "it lost, with " + score(rival)})
		}
	}
	return decided(decision)
}
