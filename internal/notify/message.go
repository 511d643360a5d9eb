package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// Message is what the app's service worker shows.
type Message struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	URL   string `json:"url"`
	// Tag is the same if the message is sent again, so that it takes its own place.
	Tag string `json:"tag"`

	urgent bool
}

// compose returns nil for a notice that is routine, or that events have overtaken.
func (s *Service) compose(ctx context.Context, n store.Notice) (*Message, error) {
	events, err := s.Store.Events(ctx, n.RunID, n.Seq-1, 1)
	if err != nil || len(events) == 0 || s.Now().Sub(events[0].At) > lasts {
		return nil, err
	}
	state, err := s.Store.RunState(ctx, n.RunID)
	if err != nil {
		return nil, err
	}
	var m *Message
	if event := events[0]; event.Type == domain.EventInbox {
		m, err = s.aboutQuestion(ctx, state, event)
	} else {
		m, err = s.aboutStatus(ctx, state, event)
	}
	if m != nil {
		// A push holds under 4 KiB, and JSON may take six bytes for a character.
		m.Title, m.Body, m.Tag = domain.Headline(m.Title, 120), domain.Headline(m.Body, 400), fmt.Sprintf("%s-%d", n.RunID, n.Seq)
	}
	return m, err
}

func (s *Service) aboutQuestion(ctx context.Context, state *domain.RunState, event domain.Event) (*Message, error) {
	if event.Overflow != "" { // a question with long evidence
		_, whole, err := s.Store.OpenArtifact(ctx, event.Overflow)
		if err != nil {
			return nil, err
		}
		defer whole.Close()
		if err := json.NewDecoder(whole).Decode(&event.Payload); err != nil {
			return nil, err
		}
	}
	var asked struct{ ID string }
	err := json.Unmarshal(event.Data, &asked)
	item := state.Item(asked.ID)
	if item == nil || item.Status != domain.ItemOpen {
		return nil, err
	}
	return &Message{Title: "Needs you: " + state.Run.Title, Body: item.Question.Question, URL: "/inbox/" + item.ID, urgent: true}, nil
}

func (s *Service) aboutStatus(ctx context.Context, state *domain.RunState, event domain.Event) (*Message, error) {
	since, err := s.Store.EventPage(ctx, store.EventQuery{RunID: state.Run.ID, Types: []domain.EventType{domain.EventStatus}, After: event.Seq, Limit: 1})
	if err != nil || len(since.Items) > 0 {
		return nil, err
	}
	balance, err := s.Store.Balance(ctx, store.RunScope(state.Run.ID))
	if err != nil {
		return nil, err
	}
	run := state.Run
	noun, id := state.Subject()
	url := "/" + noun + "s/" + id
	switch {
	case run.Postmortem != "": // what comes of it waits in the queue of proposals
	case run.Status == domain.AwaitingApproval && state.Goal != nil:
		return &Message{Title: "Needs your approval: " + run.Title, Body: "Its criteria and bounds are drafted.", URL: url, urgent: true}, nil
	case run.Status == domain.Stopped:
		return &Message{Title: "Stopped: " + run.Title, Body: cmp.Or(run.Ending.Cause, string(run.Ending.StopReason)), URL: url, urgent: true}, nil
	// Nobody need hear of a routine success, or of a card that they have just marked done.
	case run.Status == domain.Completed && run.Source == nil && state.Tasks[0].Role != domain.RoleOperator:
		return &Message{Title: "Done: " + run.Title, Body: fmt.Sprintf("It cost %s: %s", balance.Spent.Cost, run.Ending.Cause), URL: url}, nil
	}
	return nil, nil
}

// lasts is how long a message is worth delivering.
const lasts = 24 * time.Hour
