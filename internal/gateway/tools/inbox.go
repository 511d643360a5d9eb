package tools

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentos/internal/authority"
	"agentos/internal/domain"
)

const (
	maxQuestion     = 2 << 10
	maxEvidence     = 8 << 10
	maxAlternatives = 9
	longestDue      = 30 * 24 * time.Hour
)

type asking struct {
	Question       string   `json:"question" jsonschema:"one short question, which stands on its own"`
	Severity       string   `json:"severity" jsonschema:"low, moderate, high or critical"`
	Evidence       string   `json:"evidence" jsonschema:"what you found and tried; not a transcript"`
	Recommendation string   `json:"recommendation" jsonschema:"what you would do, and why"`
	Alternatives   []string `json:"alternatives" jsonschema:"the choices, from 1 to 9; the operator may also answer in free text"`
	DueIn          string   `json:"dueIn" jsonschema:"how long the answer can wait, such as 30m or 24h"`
	Default        string   `json:"default" jsonschema:"what you will do with no answer by then. It must be safe: never the thing that you need permission for"`
}

// approving matches a default that would stand in for the operator's consent.
var approving = regexp.MustCompile(`(?i)^\W*(y|ok|okay|accept(ed)?|allow(ed)?|confirm(ed)?|grant(ed)?|proceed)\W*$|` +
	`^\W*(i will |i.ll |assume |treat as )?(yes|approv(e[ds]?|al)|go ahead|do it|proceed (with|anyway|as))\b`)

// question checks that an operator could decide on this alone.
func (in asking) question(now time.Time) (domain.Question, error) {
	var faults []string
	for _, field := range []struct {
		name, text string
		most       int
	}{
		{"question", in.Question, maxQuestion}, {"evidence", in.Evidence, maxEvidence},
		{"recommendation", in.Recommendation, maxQuestion}, {"default", in.Default, maxQuestion},
	} {
		if strings.TrimSpace(field.text) == "" {
			faults = append(faults, field.name+" is missing")
		} else if len(field.text) > field.most {
			faults = append(faults, field.name+" is over "+strconv.Itoa(field.most)+" bytes")
		}
	}
	if !slices.Contains(domain.Levels, domain.Level(in.Severity)) {
		faults = append(faults, "severity must be low, moderate, high or critical")
	}
	unfit := func(text string) bool { return strings.TrimSpace(text) == "" || len(text) > maxQuestion }
	if n := len(in.Alternatives); n == 0 || n > maxAlternatives || slices.ContainsFunc(in.Alternatives, unfit) {
		faults = append(faults, "alternatives must be from 1 to 9 short texts")
	}
	due, err := time.ParseDuration(in.DueIn)
	if err != nil || due <= 0 || due > longestDue {
		faults = append(faults, "dueIn must be a duration such as 24h, of at most 720h")
	}
	if approving.MatchString(in.Default) {
		faults = append(faults, "default may not approve anything")
	}
	if len(faults) > 0 {
		return domain.Question{}, invalid("the question was not asked: %s", strings.Join(faults, "; ")).Then("Mend that, and ask again.")
	}
	q := domain.Question{
		Kind: domain.AboutTask, Severity: domain.Level(in.Severity), Question: in.Question, Recommendation: in.Recommendation,
		Evidence: []domain.Doubt{{Kind: domain.DoubtAgent, Summary: "The agent's account, which AgentOS has not checked:", Detail: in.Evidence}},
		Default:  in.Default, DueAt: now.Add(due),
		Fingerprint: domain.Hash(append([]string{in.Question, in.Evidence, in.Default}, in.Alternatives...)...),
	}
	for i, alternative := range in.Alternatives {
		q.Options = append(q.Options, domain.Option{ID: strconv.Itoa(i + 1), Consequence: strings.TrimSpace(alternative)})
	}
	return q, nil
}

func (d *Door) inboxAsk(ctx context.Context, _ authority.Live, in asking) (string, error) {
	q, err := in.question(d.Log.Now())
	if err != nil {
		return "", err
	}
	// An agent that starts over, or whose call timed out, asks the same again. The operator is asked once.
	item, err := d.askOnce(ctx, q, func(item *domain.InboxItem) bool { return item.Fingerprint == q.Fingerprint && !d.wasHanded(item.ID) })
	if err != nil {
		return "", err
	}
	return d.tell(ctx, item), nil
}

// askOnce returns the first item that matches and was not closed, or else asks q. It returns once that is answered.
func (d *Door) askOnce(ctx context.Context, q domain.Question, match func(*domain.InboxItem) bool) (domain.InboxItem, error) {
	id, err := d.findOrAsk(ctx, q, match)
	for err == nil {
		changed := d.Store.Next(d.Attempt.RunID)
		var item domain.InboxItem
		if item, err = d.Store.InboxItem(ctx, id); err == nil && item.Answer != nil {
			return item, nil
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
			d.Touch() // waiting is not idling
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return domain.InboxItem{}, err
}

func (d *Door) findOrAsk(ctx context.Context, q domain.Question, match func(*domain.InboxItem) bool) (string, error) {
	d.asking.Lock()
	defer d.asking.Unlock()
	state, err := d.Store.RunState(ctx, d.Attempt.RunID)
	if err != nil {
		return "", err
	}
	for _, item := range state.Inbox {
		if item.Status != domain.ItemClosed && item.TaskID == d.Attempt.TaskID && match(item) {
			return item.ID, nil
		}
	}
	id, err := d.ask(q)
	if err == nil {
		d.working.Go(func() { d.leaveIfOpen(id) })
	}
	return id, err
}

// leaveIfOpen gives up the sandbox when an answer takes long, whether or not the agent still waits for it.
func (d *Door) leaveIfOpen(id string) {
	select {
	case <-d.closing:
	case <-time.After(d.Wait):
		if item, err := d.Store.InboxItem(d.life, id); err != nil || item.Status == domain.ItemOpen {
			d.Leave()
		}
	}
}

func (d *Door) inboxSend(ctx context.Context, _ authority.Live, in words) (string, error) {
	return "It is on the thread.", d.post(ctx, in.Text, false)
}

func (d *Door) inboxRead(ctx context.Context, _ authority.Live, _ struct{}) (string, error) {
	state, err := d.Store.RunState(ctx, d.Attempt.RunID)
	if err != nil {
		return "", err
	}
	thread, _, err := Thread(ctx, d.Store, d.Attempt.RunID)
	for _, item := range state.Inbox {
		// An approval is not over until its call is made.
		if err == nil && item.Answer != nil && !item.Approved() && item.TaskID == d.Attempt.TaskID {
			d.tell(ctx, *item)
		}
	}
	return cmp.Or(thread, "The thread is empty."), err
}
