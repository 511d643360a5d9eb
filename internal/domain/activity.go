package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Happening is one entry of a card's activity.
type Happening struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind" enum:"created,started,ended,message,question,answer"`
	By   string    `json:"by,omitempty"`
	Text string    `json:"text"`
	// AttemptID leads to the run's events for all the detail.
	AttemptID string `json:"attemptId,omitempty"`
}

// Within reports whether the task with the id is top, or one below it.
func (s *RunState) Within(id string, top *Task) bool {
	for task := s.Task(id); task != nil; task = s.Task(task.ParentID) {
		if task.ID == top.ID {
			return true
		}
	}
	return false
}

// Activity tells what has happened on a task and below it, oldest first.
func (s *RunState) Activity(task *Task, thread []Message) []Happening {
	all := []Happening{{At: task.CreatedAt, Kind: "created", Text: "The card was filed."}}
	if task.Source != nil {
		all[0].By = task.Source.String()
	}
	for _, a := range s.Attempts {
		if a.Kind != KindAgent || a.StartedAt.IsZero() || !s.Within(a.TaskID, task) {
			continue
		}
		all = append(all, Happening{a.StartedAt, "started", a.Agent, fmt.Sprintf("Attempt %d started.", a.Number), a.ID})
		if !a.Live() {
			text := fmt.Sprintf("Attempt %d ended: %s.\n\n%s", a.Number, cmp.Or(a.End.Cause, string(a.End.Reason)), Clip(a.Summary, 4<<10))
			all = append(all, Happening{a.EndedAt, "ended", a.Agent, strings.TrimSpace(text), a.ID})
		}
	}
	for _, m := range thread {
		on := cmp.Or(m.TaskID, s.Tasks[0].ID)
		if a := s.Attempt(m.AttemptID); a != nil {
			on = a.TaskID
		}
		if s.Within(on, task) {
			all = append(all, Happening{m.At, "message", m.From, m.Text, m.AttemptID})
		}
	}
	for _, item := range s.Inbox {
		if !s.Within(item.TaskID, task) {
			continue
		}
		all = append(all, Happening{item.CreatedAt, "question", item.Agent, item.Question.Question, item.AttemptID})
		if answer := item.Answer; answer != nil {
			all = append(all, Happening{item.SettledAt, "answer", answer.By, cmp.Or(answer.Text, answer.Option), item.AttemptID})
		}
	}
	slices.SortStableFunc(all, func(a, b Happening) int { return a.At.Compare(b.At) })
	return all
}
