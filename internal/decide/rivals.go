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
func fork(s *domain.RunState, task *domain.Task, rivals int, reason, instructions string) domain.Decision {
	decision := domain.Decision{Action: domain.Fork, Reason: about(task, reason)}
	for i := range rivals {
		decision.Spawn = append(decision.Spawn, domain.Task{
			ParentID: task.ID, Origin: domain.Rival, Role: domain.RoleBuild, Agent: task.Agent, Repos: task.Repos, Slice: s.Share(task) / domain.Money(rivals+1),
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

// driveRivals has each rival's work judged by the criteria, and then merges the best.
func driveRivals(s *domain.RunState, rivals []*domain.Task, now time.Time) step {
	var field []entrant
	for _, rival := range rivals {
		var judged *domain.Evaluation
		next := drive(s, rival, now)
		if next.finished != nil {
			judged, next = checked(s, rival, next.finished, now)
		}
		switch {
		case next.impasse != nil:
			return giveUp(rival, next.impasse)
		case next.decision != nil:
			return next
		case judged != nil:
			field = append(field, enter(s, rival, judged))
		}
	}
	if len(field) < len(rivals) {
		return step{}
	}
	if len(rivals) == 1 {
		return contribute(s, rivals[0], now)
	}
	if grading := gradeRivals(s, field); len(grading) > 0 {
		return decided(domain.Decision{Action: domain.Continue, Reason: "the checks do not tell the rivals apart, so each is graded on the rubrics", Spawn: grading})
	}
	winner := slices.MinFunc(field, entrant.compare)
	decision := domain.Decision{Action: domain.Continue, Reason: fmt.Sprintf("%s wins, with %s", winner.task.Name, winner)}
	for _, e := range field {
		if e.task != winner.task {
			decision.Close = append(decision.Close, domain.Closing{TaskID: e.task.ID, As: domain.Dropped, Cause: "it lost, with " + e.String()})
		}
	}
	return decided(decision)
}

// entrant is a rival with how its work was judged.
type entrant struct {
	task     *domain.Task
	judged   *domain.Evaluation
	idle     bool
	reviewed bool
	weight   float64 // of the criteria that it meets
}

func enter(s *domain.RunState, rival *domain.Task, judged *domain.Evaluation) entrant {
	e := entrant{task: rival, judged: judged, idle: maps.Equal(rival.Commits, rival.Base) && len(rival.Attachments) == 0, reviewed: byReview(s, judged)}
	for _, c := range s.Run.Criteria {
		if slices.ContainsFunc(judged.Results, func(r domain.CriterionResult) bool { return r.CriterionID == c.ID && r.Status != domain.Failed }) {
			e.weight += cmp.Or(c.Weight, 1)
		}
	}
	return e
}

// compare puts the better first.
func (e entrant) compare(other entrant) int {
	count := map[bool]int{true: 1}
	return cmp.Or(
		count[e.idle]-count[other.idle],
		cmp.Compare(other.weight, e.weight),
		count[e.rejected()]-count[other.rejected()],
		len(e.judged.Doubts)-len(other.judged.Doubts),
		e.judged.Lines-other.judged.Lines,
	)
}

func (e entrant) rejected() bool { return e.reviewed && e.judged.Status == domain.Failed }

func (e entrant) String() string {
	text := fmt.Sprintf("%d of %d criteria, %s and %s changed",
		passes(e.judged), len(e.judged.Results), domain.Count(len(e.judged.Doubts), "doubt"), domain.Count(e.judged.Lines, "line"))
	if e.rejected() {
		text += "; a review rejected it"
	}
	return text
}

// gradeRivals returns the reviews that are due. They cost money, so only rivals that fail no check get one, and only if there are several.
func gradeRivals(s *domain.RunState, field []entrant) (reviews []domain.Task) {
	tied := slices.DeleteFunc(slices.Clone(field), func(e entrant) bool { return e.idle || !e.reviewed && e.judged.Status == domain.Failed })
	for _, e := range tied {
		if len(tied) > 1 && !e.reviewed && len(rubrics(s, e.judged)) > 0 && s.Run.Has(domain.Reviewer) {
			reviews = append(reviews, domain.Task{
				ParentID: e.task.ID, Role: domain.RoleReview, Agent: domain.Reviewer, Subject: e.judged.Subject,
				Name: "Review " + e.task.Name, Description: reviewBrief(e.judged, "a criterion has a rubric"),
			})
		}
	}
	return reviews
}

// byReview reports an evaluation that a review led to, and not the checks alone.
func byReview(s *domain.RunState, e *domain.Evaluation) bool {
	return s.Attempt(e.AttemptID).Role == domain.RoleReview
}

// ofRival reports an evaluation of a rival's own work, which is not the run's until it has won and is merged.
func ofRival(s *domain.RunState, e *domain.Evaluation) bool {
	made := s.Attempt(e.Subject)
	return made.Kind == domain.KindAgent && s.Task(made.TaskID).Origin == domain.Rival
}

// reviewedAsRival applies the review that the run's result had as a rival's, if it is that very work and has had no other.
// A second would cost as much again, and could be kinder than the first.
func reviewedAsRival(s *domain.RunState, e *domain.Evaluation) (domain.Decision, bool) {
	for _, task := range s.Tasks {
		if task.Review == nil || task.Closed != domain.Finished || s.Task(task.ParentID).Origin != domain.Rival {
			continue
		}
		by := s.LatestOn(task.ID, domain.KindAgent)
		applied := slices.DeleteFunc(slices.Clone(s.Evaluations), func(other *domain.Evaluation) bool { return other.AttemptID != by.ID })
		if len(applied) == 1 && applied[0].Digest == e.Digest && slices.Equal(applied[0].Waived, e.Waived) && !byReview(s, e) {
			again := *task
			again.Subject = e.Subject
			decision := reviewed(s, &again, by)
			decision.Close = nil
			return decision, true
		}
	}
	return domain.Decision{}, false
}
