package domain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Progress is the run's log of what has been tried and what came of it, oldest first. It only
// ever grows. If it is over limit bytes, the oldest entries are left out.
func (s *RunState) Progress(limit int) string {
	ended := slices.DeleteFunc(slices.Clone(s.Attempts), (*Attempt).Live)
	slices.SortStableFunc(ended, func(a, b *Attempt) int { return a.EndedAt.Compare(b.EndedAt) })
	var lines []string
	for _, a := range slices.Backward(ended) {
		line := s.progressOf(a)
		if limit -= len(line); limit < 0 {
			lines = append(lines, "(earlier entries are left out)")
			break
		}
		if line != "" {
			lines = append(lines, "- "+line)
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}

func (s *RunState) progressOf(a *Attempt) string {
	name := s.Task(a.TaskID).Name
	evaluation := last(s.Evaluations, func(e *Evaluation) bool { return e.AttemptID == a.ID })
	switch {
	case evaluation != nil && a.Kind == KindCheck:
		return fmt.Sprintf("%s: the checks of %s: %s", name, Short(evaluation.Digest), evaluation.Status)
	case a.Kind == KindMerge && (!s.Chain() || a.End.Reason != EndFinished):
		return fmt.Sprintf("%s: the merge of its work: %s", name, cmp.Or(a.End.Cause, string(a.End.Reason)))
	case a.Kind != KindAgent:
		return ""
	}
	line := fmt.Sprintf("%s: attempt %d by %s: %s", name, a.Number, a.Agent, Headline(cmp.Or(a.End.Cause, string(a.End.Reason)), 200))
	if a.Summary != "" && a.Route.Command == "" {
		line += ". It said: " + Headline(strings.Join(strings.Fields(a.Summary), " "), 400)
	}
	return line
}
