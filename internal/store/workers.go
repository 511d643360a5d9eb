package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicWorkers is signalled when a worker's link begins, changes or ends.
const TopicWorkers = "workers"

// Worker is one that has a token. Only TokenIDs is set if it has never been linked.
type Worker struct {
	TokenIDs   []string
	Node, Link string
	Offer      domain.Offer
	SeenAt     time.Time
}

// Workers returns, by name, those with a token that has not expired.
func (s *Store) Workers(ctx context.Context, now time.Time) (map[string]Worker, error) {
	tokens, err := s.Tokens(ctx)
	workers := map[string]Worker{}
	for _, token := range tokens {
		if token.Worker != "" && !token.Expired(now) {
			workers[token.Worker] = Worker{TokenIDs: append(workers[token.Worker].TokenIDs, token.ID)}
		}
	}
	if len(workers) == 0 {
		return workers, err
	}
	rows, err := s.reads.ListWorkers(ctx)
	for _, row := range rows {
		if w, known := workers[row.Name]; known && err == nil {
			w.Node, w.Link, w.SeenAt = row.Node, row.Link, time.UnixMicro(row.SeenAt).UTC()
			w.Offer, err = decode[domain.Offer](row.Doc, nil)
			workers[row.Name] = w
		}
	}
	return workers, err
}

// LinkWorker records a new link, in place of any that the same machine had or that has been silent.
func (s *Store) LinkWorker(ctx context.Context, name string, w Worker, silence time.Duration) error {
	return s.changeWorker(ctx, w, func(ctx context.Context, tx *Tx, doc string) error {
		linked, err := tx.q.LinkWorker(ctx, sqlgen.LinkWorkerParams{
			Name: name, Node: w.Node, Link: w.Link, Instance: w.Offer.Instance, SeenAt: micros(w.SeenAt), Doc: doc, SilentSince: micros(w.SeenAt.Add(-silence)),
		})
		if err == nil && linked == 0 {
			return domain.Problemf(domain.CodeConflict, "another machine is linked as the worker %s", name).Then("Give each its own: agentos token create --worker NAME")
		}
		return err
	})
}

// UpdateWorker changes a worker's record, unless w.Link has been replaced.
func (s *Store) UpdateWorker(ctx context.Context, name string, w Worker) error {
	return s.changeWorker(ctx, w, func(ctx context.Context, tx *Tx, doc string) error {
		return tx.q.UpdateWorker(ctx, sqlgen.UpdateWorkerParams{Name: name, Link: w.Link, Node: w.Node, SeenAt: micros(w.SeenAt), Doc: doc})
	})
}

func (s *Store) changeWorker(ctx context.Context, w Worker, change func(context.Context, *Tx, string) error) error {
	doc, err := s.encode(w.Offer)
	if err != nil {
		return err
	}
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		tx.topics = append(tx.topics, TopicWorkers)
		return change(ctx, tx, doc)
	})
}

// RenewWorker says that a link is still alive.
func (s *Store) RenewWorker(ctx context.Context, name, link string, now time.Time) error {
	return s.writes.RenewWorker(ctx, sqlgen.RenewWorkerParams{Name: name, Link: link, SeenAt: micros(now)})
}

// Wake is Signal for this node alone.
func (s *Store) Wake(topics ...string) { s.signals.fire(topics...) }

// Spent reports whether id is that of an attempt which has ended, and whose volume holds nothing unsaved.
func (s *Store) Spent(ctx context.Context, id string) (bool, error) {
	a, err := decode[domain.Attempt](s.reads.GetAttempt(ctx, id))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil && !a.Live() && (a.Saved || a.Kind != domain.KindAgent), err
}
