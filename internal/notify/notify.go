// Package notify tells the operator's devices, by Web Push, of what needs them or has
// finished. What is owed is stored with its event, and forgotten once a push service has it.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

const (
	// firstRetry is longer than a push can take, so that no node repeats one that is under way.
	firstRetry = 2 * pushTimeout
	lastRetry  = time.Hour
	batch      = 64
)

// Service is one node's sender.
type Service struct {
	Store *store.Store
	Vault *secret.Vault
	// Client should be one from NewClient.
	Client    *http.Client
	PublicURL func() string
	Now       func() time.Time

	makingKey sync.Mutex
}

// Run sends what is owed until ctx ends. It finishes the pushes that are under way, so that a restart repeats none.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		owed := s.Store.Next(store.TopicNotices)
		wait, err := s.Deliver(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("cannot send notifications", "error", err)
			wait = firstRetry
		}
		select {
		case <-owed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// Deliver sends the notices that are due, and returns the time until it should look again.
func (s *Service) Deliver(ctx context.Context) (wait time.Duration, err error) {
	notices, err := s.Store.Notices(ctx, batch)
	if err != nil || len(notices) == 0 {
		return lastRetry, err
	}
	var senders errgroup.Group
	senders.SetLimit(8)
	for _, n := range notices {
		if !n.DueAt.After(s.Now()) && ctx.Err() == nil {
			senders.Go(func() error { return s.deliver(context.WithoutCancel(ctx), n) })
		}
	}
	return notices[0].DueAt.Sub(s.Now()), senders.Wait()
}

func (s *Service) deliver(ctx context.Context, n store.Notice) error {
	claimed, err := s.Store.ClaimNotice(ctx, n, s.Now().Add(min(firstRetry<<min(n.Tries, 10), lastRetry)))
	if !claimed {
		return err
	}
	message, err := s.compose(ctx, n)
	if err != nil {
		return err
	}
	device, err := s.Store.Device(ctx, n.DeviceID)
	if err != nil {
		return err
	}
	if message != nil && device.Push {
		if err := s.push(ctx, device.Subscription, *message); err != nil {
			slog.Warn("cannot push", "device", device.Name, "error", err)
			if !errors.As(err, new(refusal)) {
				return nil // it is due again later
			}
		}
	}
	return s.Store.SettleNotice(ctx, n)
}

// Trial is the outcome of a test push.
type Trial struct {
	Sent   int           `json:"sent"`
	Failed []PushFailure `json:"failed"`
}

// PushFailure says why a device was not reached.
type PushFailure struct {
	Device string `json:"device"`
	Cause  string `json:"cause"`
}

// Try pushes to every device that takes notifications, now.
func (s *Service) Try(ctx context.Context) (Trial, error) {
	devices, err := s.Store.Devices(ctx, s.Now())
	trial := Trial{Failed: []PushFailure{}}
	for _, device := range devices {
		if !device.Push {
			continue
		}
		message := Message{Title: "AgentOS", Body: "Notifications reach this device.", URL: "/inbox", Tag: store.NewID("test"), urgent: true}
		if err := s.push(ctx, device.Subscription, message); err != nil {
			trial.Failed = append(trial.Failed, PushFailure{device.Name, err.Error()})
		} else {
			trial.Sent++
		}
	}
	if err == nil && trial.Sent+len(trial.Failed) == 0 {
		err = domain.Problemf(domain.CodeConflict, "no device takes notifications").Then("Sign one in with `agentos open --phone`, and turn them on in its settings.")
	}
	return trial, err
}
