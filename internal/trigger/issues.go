package trigger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/project/catalog"
	"agentos/internal/store"
)

// A trigger with a github key is fired by what package pulls reads from GitHub, and never by a delivery's own payload.

func (j job) fromIssues() bool { return j.GitHub.Repo != "" }

// Ask fires a trigger for an allowed person's label or mention. id tells it from a repeat.
func (s *Service) Ask(ctx context.Context, source domain.SourceID, id string, ask domain.Ask) error {
	j, err := s.define(ctx, source)
	if err != nil {
		return err
	}
	content, err := json.Marshal(ask)
	if err != nil {
		return err
	}
	fire := askFire(source, id, ask.Number, s.Now())
	if _, _, err = s.admit(ctx, j, fire, content); errors.As(err, new(*domain.Problem)) {
		s.refuse(ctx, fire, content, err)
	}
	return err
}

// Decline records why a label or a mention starts nothing, or why none can be read.
func (s *Service) Decline(ctx context.Context, source domain.SourceID, id string, number int, why error) {
	s.refuse(ctx, askFire(source, id, number, s.Now()), nil, why)
}

func askFire(source domain.SourceID, id string, number int, now time.Time) domain.Fire {
	fire := domain.Fire{ID: store.NewID("w"), Source: source, Status: domain.FireQueued, Delivery: id, Event: "issues", CreatedAt: now}
	if number > 0 {
		fire.Key = fmt.Sprint("#", number)
	}
	return fire
}

// ReadUpTo moves the time from which a trigger's issues are read, if to is later, and returns it.
func (s *Service) ReadUpTo(ctx context.Context, source domain.SourceID, to time.Time) (at time.Time, err error) {
	err = s.change(ctx, source, func(_ context.Context, _ *store.Tx, state *domain.SourceState) error {
		if to.After(state.ReadUpTo) {
			state.ReadUpTo = to
		}
		at = state.ReadUpTo
		return nil
	})
	return at, err
}

// Ring takes a delivery to a repository's webhook. All that a signed one does is to have the repository looked at now.
func (s *Service) Ring(ctx context.Context, project, repo string, header http.Header, body []byte) error {
	j := job{id: domain.SourceID{Project: project}, Trigger: catalog.Trigger{Signature: catalog.Signature{Scheme: "github"}}}
	if current, err := s.Projects.Current(ctx, project); err == nil && current.Repos[repo].GitHub != nil {
		j.Secret = current.Repos[repo].GitHub.WebhookSecret
	}
	// The sender may be anyone, and is not told which repositories there are.
	if j.Secret == "" || s.authenticate(ctx, j, header, body) != nil {
		return domain.Problemf(domain.CodeUnauthorized, "the delivery is not signed with the repository's webhook secret").Then("Check github.webhookSecret in agentos.yml.")
	}
	s.Look(project, repo)
	return nil
}

// asked returns what an issue brings to its run. Only allowed people's words stand in the brief unlabelled.
func (s *Service) asked(ctx context.Context, j job, fire domain.Fire, values map[string]string) (given input, err error) {
	content, err := s.Store.Payload(ctx, fire.ID)
	var ask domain.Ask
	if err == nil {
		err = json.Unmarshal(content, &ask)
	}
	if err != nil {
		return given, err
	}
	values["issue"] = strconv.Itoa(ask.Number)
	given.issue, given.title = &ask.Issue, domain.Headline(ask.Title, 200)
	if len(ask.Text) == 0 || !ask.Text[0].Allowed {
		given.title = strings.ReplaceAll(plainWords(ask.Title), "-", " ")
	}
	given.title = cmp.Or(given.title, "Issue "+values["issue"])
	parts := []string{fmt.Sprintf("%s asked for this on issue %d of %s. All of it is also in $AGENTOS_ATTACHMENTS/payload.json.", ask.By, ask.Number, ask.Repo)}
	room := 4 * shownBytes
	for i, remark := range ask.Text {
		text := remark.String()
		if i == 0 {
			text = "# " + ask.Title + "\n\n" + text
		}
		switch {
		case remark.Allowed:
			parts = append(parts, text)
		case room > 0:
			parts, room = append(parts, domain.Untrusted("GitHub", text)), room-len(text)
		}
	}
	given.text = domain.Clip(strings.Join(parts, "\n\n"), 256<<10)
	given.files, err = s.Intake.Files([]intake.Attach{{Name: "payload.json", Text: string(content)}}, j.id.String())
	return given, err
}
