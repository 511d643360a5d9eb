package postmortem

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/evaluate"
	"agentos/internal/learn"
	"agentos/internal/memory"
)

// testName is as much as a fact repeats of the base's own words.
var testName = regexp.MustCompile(`^[\w./:,()\[\] >-]{1,120}$`)

// maxCommand keeps a whole script out of a fact.
const maxCommand = 150

// observations lists what a run's checks showed about its repository. They are kept unreviewed, so they hold only
// commands that the operator approved and names from the base, and a run that outside text started gives none.
func (s *Service) observations(ctx context.Context, r record) (all []memory.Observation, _ error) {
	run, base := r.state.Run, r.state.Baseline()
	if run.Outside() || base == nil || len(base.Results) == 0 || learn.RepoOf(run) == "" {
		return nil, nil
	}
	// What an earlier rest has seen is not a second sample.
	var since domain.Event
	for _, event := range r.events {
		if event.Type == domain.EventStatus && event.Seq < r.rest.Seq && strings.HasSuffix(event.Text, string(domain.Stopped)) {
			since = event
		}
	}
	evaluations := append([]*domain.Evaluation{base}, r.evaluations()...)
	evaluations = slices.DeleteFunc(evaluations, func(e *domain.Evaluation) bool { return e.Report == "" || !e.CreatedAt.After(since.At) })
	bySubject := map[string]memory.Observation{}
	for _, e := range evaluations {
		sightings, err := s.sightings(ctx, e)
		if err != nil {
			return nil, err
		}
		for _, c := range run.Criteria {
			at := slices.IndexFunc(e.Results, func(result domain.CriterionResult) bool {
				return result.CriterionID == c.ID && len(result.EvidenceIDs) > 0
			})
			if at < 0 {
				continue
			}
			link := domain.EvidenceLink{RunID: run.ID, AttemptID: e.AttemptID, EvidenceID: e.Results[at].EvidenceIDs[0]}
			for _, o := range factsOf(run, c, sightings[c.ID], e == base) {
				o.Repo, o.Evidence = learn.RepoOf(run), link
				bySubject[o.Subject] = o
			}
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		all = append(all, bySubject[subject])
	}
	return all, nil
}

// sightings gives none for a report that retention has removed.
func (s *Service) sightings(ctx context.Context, e *domain.Evaluation) (map[string]evaluate.Sighting, error) {
	_, report, err := s.Store.OpenArtifact(ctx, e.Report)
	if errors.As(err, new(*domain.Problem)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer report.Close()
	return evaluate.Sightings(report)
}

func factsOf(run domain.Run, c domain.Criterion, seen evaluate.Sighting, onBase bool) (all []memory.Observation) {
	quotable := func(command string) bool { return command != "" && command == domain.Headline(command, maxCommand) }
	// A check ran on the base, so its setup worked.
	if setup := run.Workspace.Checkouts[0].Setup.Command; onBase && quotable(setup) {
		all = append(all, memory.Observation{Subject: "setup", Text: fmt.Sprintf("The setup `%s` installs the dependencies that the checks and tests need.", setup)})
	}
	command := c.Evaluator.Command
	if c.Evaluator.Type != domain.EvaluatorCommand || !quotable(command) {
		return all
	}
	if seen.Took > 0 {
		all = append(all, memory.Observation{Subject: "duration of " + command, Text: fmt.Sprintf("The check `%s` usually takes ", command), Took: seen.Took})
	}
	if seen.Flaky {
		text := fmt.Sprintf("The check `%s` is flaky: it has both passed and failed on the same code.", command)
		names := slices.DeleteFunc(seen.FlakyTests, func(name string) bool { return !testName.MatchString(name) })
		if len(names) > 0 {
			text += fmt.Sprintf(" So have the tests %q.", names[:min(len(names), 5)])
		}
		all = append(all, memory.Observation{Subject: "flakiness of " + command, Text: text})
	}
	return all
}
