package app

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"reflect"
	"time"

	"agentos/internal/backend"
	"agentos/internal/backend/harness"
	"agentos/internal/gateway/outside"
	"agentos/internal/intake"
	"agentos/internal/secret"
	"agentos/internal/settings"
	"agentos/internal/store"
)

// harnessesDir has a file, in a cluster's folder, for each backend whose harness the operator has installed.
const harnessesDir = "harnesses"

// follow calls catchUp at once and whenever any node has changed what they share, until ctx ends.
func follow(ctx context.Context, db *store.Store, what string, catchUp func(context.Context) error) {
	changes := db.Watch(func(topic string) bool { return topic == store.TopicShared || topic == store.TopicSecrets })
	defer changes.Close()
	for {
		var retry <-chan time.Time
		if err := catchUp(ctx); err != nil && ctx.Err() == nil {
			slog.Error("cannot keep up with the cluster", "in", what, "error", err)
			retry = time.After(15 * time.Second)
		}
		select {
		case <-ctx.Done():
			return
		case <-changes.Ready():
			changes.Take()
		case <-retry:
		}
	}
}

// duties are what a node does to stay like the others.
func (s state) duties(config *settings.File, vault *secret.Vault, backends map[string]backend.Backend) map[string]func(context.Context) error {
	if !s.clustered {
		return nil
	}
	return map[string]func(context.Context) error{
		"secrets": vault.LearnAll,
		"settings": func(context.Context) error {
			before := config.Current()
			err := config.Reload()
			if !reflect.DeepEqual(before, config.Current()) {
				s.db.Wake(store.TopicSettings, store.TopicWork)
			}
			return err
		},
		"harnesses": func(ctx context.Context) (failures error) {
			for name, b := range backends {
				if installable, is := b.(backend.Installable); is && !exists(installable.Harness().Pinned()) {
					if _, err := s.private.In(harnessesDir).Read(name); err == nil {
						failures = errors.Join(failures, installable.Harness().Install(ctx, harness.Registry()))
					} else if !errors.Is(err, fs.ErrNotExist) {
						failures = errors.Join(failures, err)
					}
				}
			}
			return failures
		},
	}
}

// installed has the other nodes install a harness too.
func (s state) installed(backend string) error {
	if !s.clustered {
		return nil
	}
	return s.private.In(harnessesDir).Write(backend, nil, true)
}

func (s state) relay() *outside.Relay {
	if !s.clustered {
		return nil
	}
	return &outside.Relay{Folder: s.private.In("sign-ins"), Changed: func() <-chan struct{} { return s.db.Next(store.TopicShared) }}
}

// learnKeys gives this node's running work the keys that any node stores or deletes.
func learnKeys(ctx context.Context, db *store.Store, goals *intake.Intake) {
	changes := db.Watch(func(topic string) bool { return topic == store.TopicSettings })
	defer changes.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-changes.Ready():
			_, _ = goals.Providers(nil) // a wrong address is reported with the next goal
		}
	}
}
