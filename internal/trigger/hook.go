package trigger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"agentos/internal/domain"
	"agentos/internal/payload"
	"agentos/internal/store"
)

const (
	defaultRate  = 1000
	defaultDaily = 1000
	// sameBody starts the identity of a delivery that has no id. As a sender may well say
	// the same thing again tomorrow, it counts as a repeat only within sameBodyWithin.
	sameBody       = "body:"
	sameBodyWithin = 10 * time.Minute
)

// Receive takes a delivery to a trigger. Once it returns without an error, the delivery is stored; repeat says that it was before.
func (s *Service) Receive(ctx context.Context, project, name string, header http.Header, body []byte) (fire domain.Fire, repeat bool, err error) {
	j, err := s.define(ctx, domain.SourceID{Project: project, Kind: domain.FromTrigger, Name: name})
	if errors.As(err, new(*domain.Problem)) {
		// The sender may be anyone, and is told nothing about the project.
		err = domain.Problemf(domain.CodeNotFound, "there is no such trigger").Then("Check its address with: agentos trigger list")
	}
	if err != nil {
		return fire, false, err
	}
	fire = domain.Fire{ID: store.NewID("w"), Source: j.id, Status: domain.FireQueued, CreatedAt: s.Now()}
	if j.fromIssues() && j.Secret == "" {
		fire.Status = domain.FireSkipped
		return fire, false, s.Ring(ctx, project, j.GitHub.Repo, header, body)
	}
	if err := s.authenticate(ctx, j, header, body); err != nil {
		s.refuse(ctx, fire, nil, err)
		return fire, false, domain.Problemf(domain.CodeUnauthorized, "the delivery is not signed with the trigger's secret").Then("The cause is in: %s", j.id.Command("fires"))
	}
	if j.fromIssues() {
		s.Look(project, j.GitHub.Repo)
		fire.Status = domain.FireSkipped
		return fire, false, nil
	}
	fire.Event = domain.Headline(strings.ToValidUTF8(header.Get("X-GitHub-Event"), ""), 100)
	fire.Delivery = short(cmp.Or(header.Get(j.Signature.IDHeader), header.Get("Webhook-Id"), header.Get("X-GitHub-Delivery"), header.Get("Idempotency-Key")))
	if fire.Delivery == "" {
		fire.Delivery = sameBody + domain.Hash(string(body))[:24]
	}
	content, err := payload.JSON(header.Get("Content-Type"), body)
	if err == nil {
		fire, repeat, err = s.admit(ctx, j, fire, content)
	}
	if errors.As(err, new(*domain.Problem)) {
		s.refuse(ctx, fire, content, err)
	}
	return fire, repeat, err
}

// Replay puts a stored delivery through its trigger again, as that is now. It is not held to be a repeat, nor to the trigger's counts.
func (s *Service) Replay(ctx context.Context, fireID, by string) (domain.Fire, error) {
	was, err := s.Store.Fire(ctx, fireID)
	if err != nil {
		return was, err
	}
	if !was.Replayable || was.Status == domain.FireQueued {
		return was, domain.Problemf(domain.CodeConflict, "the fire is still queued, or has no signed payload to replay").Then("Have its sender deliver it again, or run an automation with: agentos automation run NAME")
	}
	j, err := s.define(ctx, was.Source)
	content, readErr := s.Store.Payload(ctx, fireID)
	if err = cmp.Or(err, readErr); err != nil {
		return was, err
	}
	fire := domain.Fire{ID: store.NewID("w"), Source: j.id, Status: domain.FireQueued, Delivery: was.Delivery, Event: was.Event, By: by, ReplayOf: was.ID, CreatedAt: s.Now()}
	if j.fromIssues() {
		fire.Key = was.Key
	}
	fire, _, err = s.admit(ctx, j, fire, content)
	return fire, err
}

// short keeps outside text that must stay distinct within a line.
func short(text string) string {
	if line := domain.Headline(strings.ToValidUTF8(text, ""), 100); line != text {
		return line + "#" + domain.Hash(text)[:16]
	}
	return text
}

// sift applies a trigger's filter and key.
func (j job) sift(fire *domain.Fire, content json.RawMessage) error {
	if fire.Event == "ping" {
		fire.Status, fire.Reason = domain.FireSkipped, "it is GitHub's test of the address"
	}
	if j.Filter+j.Key == "" || fire.Status == domain.FireSkipped {
		return nil
	}
	delivery := payload.Read(content, fire.Event)
	if j.Filter != "" {
		if passes, err := delivery.Value(j.Filter); passes != true {
			fire.Status, fire.Reason = domain.FireSkipped, cmp.Or(err, errors.New("the filter does not hold")).Error()
			return nil
		}
	}
	if j.Key != "" {
		key, err := delivery.Value(j.Key)
		if fire.Key = short(payload.Text(key)); fire.Key == "" {
			return domain.Problemf(domain.CodeInvalid, "the payload has no key: %v", cmp.Or(err, errors.New("it is empty"))).Then("Mend the trigger's key or filter, and replay the delivery.")
		}
	}
	return nil
}

// admit stores a signed delivery as what it comes to. All deliveries to one trigger pass its lock one by one.
func (s *Service) admit(ctx context.Context, j job, fire domain.Fire, content json.RawMessage) (_ domain.Fire, repeat bool, err error) {
	if err := j.sift(&fire, content); err != nil {
		return fire, false, err
	}
	err = s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
		if err := j.lockFor(ctx, tx, fire); err != nil {
			return err
		}
		backlog, replay := tx.Backlog(j.id), fire.ReplayOf != ""
		first, err := backlog.OfDelivery(ctx, fire.Delivery)
		if repeat = !replay && first != nil && (!strings.HasPrefix(fire.Delivery, sameBody) || fire.CreatedAt.Sub(first.CreatedAt) < sameBodyWithin); repeat {
			first.Repeats++
			fire = *first
			return tx.PutFire(ctx, fire, nil)
		}
		if err == nil && fire.Status == domain.FireQueued && fire.Key != "" {
			err = s.byKey(ctx, tx, j, &fire, content)
		}
		if err == nil && replay {
			err = tx.Once(ctx, fire.ID, fire.CreatedAt)
		} else if err == nil {
			err = j.within(ctx, backlog, fire)
		}
		if err != nil {
			return err
		}
		fire.Replayable = true
		return tx.PutFire(ctx, fire, content)
	})
	if err == nil && !repeat {
		s.tellIfStranded(ctx, fire)
	}
	return fire, repeat, err
}

// within refuses a delivery past the trigger's counts.
func (j job) within(ctx context.Context, backlog store.Backlog, fire domain.Fire) error {
	recent, today, err := backlog.Counts(ctx, fire.CreatedAt)
	switch perMinute, daily := cmp.Or(j.Rate, defaultRate), cmp.Or(j.Daily, defaultDaily); {
	case recent >= perMinute:
		return domain.Problemf(domain.CodeTooMany, "the trigger takes %d a minute, and has had them", perMinute).Then("Send it again in a minute.")
	case today >= daily && fire.Status == domain.FireQueued:
		return domain.Problemf(domain.CodeTooMany, "the trigger starts %s a day, and has had them", domain.Count(daily, "run")).Then("Send it again after midnight UTC, or replay it.")
	}
	return err
}

// byKey skips a fire whose key is known, or attaches it to the open work with that key.
func (s *Service) byKey(ctx context.Context, tx *store.Tx, j job, fire *domain.Fire, content json.RawMessage) error {
	if j.attaches(*fire) {
		return s.attach(ctx, tx, j, fire, content)
	}
	first, err := tx.Backlog(j.id).OfKey(ctx, fire.Key)
	if first != nil && fire.ReplayOf == "" {
		fire.Status, fire.Reason, fire.SubjectID = domain.FireSkipped, "it has the same key as "+first.ID, first.SubjectID
	}
	return err
}

type refusalKind struct {
	domain.SourceID
	signed bool
}

// refuse records a refusal, with the payload if that was signed and could be read. A flood is recorded only in part.
func (s *Service) refuse(ctx context.Context, fire domain.Fire, content json.RawMessage, cause error) {
	limiter := rate.NewLimiter(rate.Every(time.Minute), 20)
	if content != nil {
		limiter = rate.NewLimiter(1, defaultRate)
	}
	if known, _ := s.refusals.LoadOrStore(refusalKind{fire.Source, content != nil}, limiter); !known.(*rate.Limiter).Allow() {
		return
	}
	fire.Status, fire.Reason, fire.Replayable, fire.RunID, fire.SubjectID = domain.FireRefused, fmt.Sprint(cause), content != nil, "", ""
	if err := s.Store.Write(ctx, func(ctx context.Context, tx *store.Tx) error { return tx.PutFire(ctx, fire, content) }); err != nil {
		slog.Error("cannot record a refused delivery", "source", fire.Source, "error", err)
	}
}
