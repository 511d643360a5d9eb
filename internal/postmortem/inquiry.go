package postmortem

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/learn"
	"agentos/internal/store"
)

// Inquiry is the operator's call for a postmortem.
type Inquiry struct {
	Wrong     bool     `json:"wrong,omitempty" doc:"The run completed, and its result is wrong."`
	Note      string   `json:"note,omitempty" doc:"What is wrong, or what to look at. Needed with wrong."`
	Checks    []string `json:"checks,omitempty" maxItems:"10" doc:"Shell lines that would have caught it. Each is proposed as a standing criterion."`
	FactsOnly bool     `json:"factsOnly,omitempty" doc:"Start no reviewer."`
}

// Ask returns the id of the postmortem that answers an inquiry. One that the run has already is used, and reviewed if it has not been.
func (s *Service) Ask(ctx context.Context, runID string, in Inquiry, by string) (id string, _ error) {
	r, err := s.read(ctx, runID, math.MaxInt64)
	if err != nil {
		return "", err
	}
	run := r.state.Run
	in.Note = strings.TrimSpace(in.Note)
	if err := in.check(r); err != nil {
		return "", err
	}
	asked := domain.Occasion{Kind: domain.OnRequest, Text: strings.TrimSuffix(by+" asked for it: "+in.Note, ": ")}
	if in.Wrong {
		asked = domain.Occasion{Kind: domain.OnWrong, Text: by + " says that the result is wrong: " + in.Note}
	}
	asked.Key = fmt.Sprint(asked.Kind, " ", r.rest.Seq, " ", domain.Hash(in.Note)[:12])
	var teachings []domain.Teaching
	for _, check := range in.Checks {
		t, err := s.Lessons.Vet(ctx, run.Project, learn.Standing("check-"+domain.Hash(check)[:6], learn.RepoOf(run), domain.Assertion{Evaluator: domain.Evaluator{Command: check}}, in.Note))
		if err != nil {
			return "", err
		}
		teachings = append(teachings, t)
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if _, err := tx.Lock(ctx, runID); err != nil {
			return err
		}
		l, err := tx.Learn(ctx)
		if err != nil {
			return err
		}
		earlier, err := l.PostmortemsOf(ctx, runID)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(earlier, func(p domain.Postmortem) bool {
			return covers(p, asked) || !in.Wrong && in.Note == "" && p.Through == r.rest.Seq
		})
		p := r.postmortem(append(uncovered(r.occasions(), earlier), asked), s.Now())
		if at >= 0 {
			p = earlier[at]
		} else if in.Wrong {
			err = tx.Append(ctx, runID, domain.Note{Type: domain.EventOperator, At: s.Now(), Text: asked.Text})
		}
		if !in.FactsOnly && (p.Inquest.Status == domain.InquestNone || p.Inquest.Status == domain.InquestFailed) {
			p.Inquest = domain.Inquest{Status: domain.InquestDue, Asked: true}
		}
		id = p.ID
		source := domain.Author{Kind: domain.ByOperator, Name: by, RunID: runID, PostmortemID: id}
		return cmp.Or(err, s.propose(ctx, l, &p, teachings, source), l.PutPostmortem(ctx, p), tx.Once(ctx, id, s.Now()))
	})
	if err != nil {
		return "", err
	}
	return id, s.startReview(store.WithoutRequest(ctx), id)
}

func (in Inquiry) check(r record) error {
	run := r.state.Run
	switch {
	case run.Postmortem != "":
		return domain.Problemf(domain.CodeConflict, "the run is the review of a postmortem").Then("See that with: agentos postmortem show %s", run.Postmortem)
	case run.Status == domain.Active || !run.Approved && run.Ending == nil:
		return domain.Problemf(domain.CodeConflict, "it is %s, so there is nothing to look back on yet", run.Status).Then("Wait until it rests, or: %s", r.state.Command("pause"))
	case in.Wrong && run.Status != domain.Completed:
		return domain.Problemf(domain.CodeConflict, "it is %s, and only a completed result can be marked wrong", run.Status).Then("Ask for a postmortem with: agentos postmortem request")
	case in.Wrong && in.Note == "" || len(in.Note) > 4000:
		return domain.Problemf(domain.CodeInvalid, "the note must say what is wrong, in up to 4,000 bytes").Then("A sentence will do.")
	case len(in.Checks) > 0 && learn.RepoOf(run) == "":
		return domain.Problemf(domain.CodeInvalid, "the run has no repository, which a standing criterion needs").Then("Leave --check out.")
	}
	return nil
}
