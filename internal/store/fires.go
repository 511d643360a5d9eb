package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicFires is signalled when a source or a fire changes, or a routine run comes to rest.
const TopicFires = "fires"

func sourceKey(id domain.SourceID) string { return id.Project + "/" + string(id.Kind) + "/" + id.Name }

// LockSource reads a source, and keeps its other writers waiting until the transaction ends.
// A transaction that needs one of its runs too locks that first.
func (tx *Tx) LockSource(ctx context.Context, id domain.SourceID) (domain.SourceState, error) {
	doc, err := tx.store.encode(domain.SourceState{SourceID: id})
	if err != nil {
		return domain.SourceState{}, err
	}
	return decode[domain.SourceState](tx.q.LockSource(ctx, sqlgen.LockSourceParams{ID: sourceKey(id), Project: id.Project, Doc: doc}))
}

// PutSource writes a source that tx has locked.
func (tx *Tx) PutSource(ctx context.Context, source domain.SourceState) error {
	doc, err := tx.store.encode(source)
	if err != nil {
		return err
	}
	tx.topics = append(tx.topics, TopicFires)
	return tx.q.PutSource(ctx, sqlgen.PutSourceParams{ID: sourceKey(source.SourceID), DueAt: micros(source.DueAt), AlarmRun: source.AlarmRunID, Doc: doc})
}

// Source returns a source's state, which is blank if nothing has happened to it yet.
func (s *Store) Source(ctx context.Context, id domain.SourceID) (domain.SourceState, error) {
	source, err := decode[domain.SourceState](s.reads.GetSource(ctx, sourceKey(id)))
	if errors.Is(err, sql.ErrNoRows) {
		return domain.SourceState{SourceID: id}, nil
	}
	return source, err
}

// Sources returns those of a project that have a state.
func (s *Store) Sources(ctx context.Context, project string) ([]domain.SourceState, error) {
	return decodeAll[domain.SourceState](s.reads.ListSources(ctx, project))
}

// NextSources returns the few schedules that are due first, in order.
func (s *Store) NextSources(ctx context.Context) ([]domain.SourceState, error) {
	return decodeAll[domain.SourceState](s.reads.NextSources(ctx))
}

// AnsweredSources returns the paused sources that the operator has let go on.
func (s *Store) AnsweredSources(ctx context.Context) ([]domain.SourceState, error) {
	return decodeAll[domain.SourceState](s.reads.AnsweredSources(ctx))
}

// TroubledSources returns the running schedules that have a stopped run.
func (s *Store) TroubledSources(ctx context.Context) ([]domain.SourceState, error) {
	return decodeAll[domain.SourceState](s.reads.TroubledSources(ctx))
}

// WaitingSources returns the sources that have a queued fire.
func (s *Store) WaitingSources(ctx context.Context) ([]domain.SourceState, error) {
	return decodeAll[domain.SourceState](s.reads.WaitingSources(ctx))
}

// PutFire writes a fire, and signals its id. payload is only for a new one. To change one, lock its source.
func (tx *Tx) PutFire(ctx context.Context, fire domain.Fire, payload json.RawMessage) error {
	doc, err := tx.store.encode(fire)
	if err == nil {
		err = tx.q.PutFire(ctx, sqlgen.PutFireParams{
			ID: fire.ID, Source: sourceKey(fire.Source), Status: string(fire.Status), CreatedAt: micros(fire.CreatedAt),
			Delivery: domain.Hash(fire.Delivery), FireKey: domain.Hash(fire.Key), RunID: fire.RunID, Doc: doc,
		})
	}
	if tx.topics = append(tx.topics, fire.ID, TopicFires); err != nil || payload == nil {
		return err
	}
	return tx.q.PutPayload(ctx, fire.ID, string(tx.store.redactor.Bytes(payload)))
}

// requeueUnheard queues the deliveries that came to a completed run too late for its last agent, so that they start new work.
func (tx *Tx) requeueUnheard(ctx context.Context, s *domain.RunState) error {
	source, last := s.Run.Source, s.LatestBuilder()
	if source == nil || s.Run.Status != domain.Completed || last == nil {
		return nil
	}
	first, err := decode[domain.Fire](tx.q.GetFire(ctx, source.FireID))
	if errors.Is(err, sql.ErrNoRows) || err == nil && first.Key == "" {
		return nil
	} else if err != nil {
		return err
	}
	unheard, err := decodeAll[domain.Fire](tx.q.AttachedFires(ctx, sqlgen.AttachedFiresParams{Source: sourceKey(source.SourceID), FireKey: domain.Hash(first.Key), RunID: s.Run.ID}))
	unheard = slices.DeleteFunc(unheard, func(fire domain.Fire) bool { return !fire.AttachedAt.After(last.EndedAt) })
	if err == nil && len(unheard) > 0 {
		_, err = tx.LockSource(ctx, source.SourceID)
	}
	for i := 0; err == nil && i < len(unheard); i++ {
		var fire domain.Fire
		if fire, err = tx.Fire(ctx, unheard[i].ID); err == nil { // a repeat may have been counted before the lock
			fire.Status, fire.RunID, fire.SubjectID, fire.AttachedAt = domain.FireQueued, "", "", time.Time{}
			err = tx.PutFire(ctx, fire, nil)
		}
	}
	return err
}

// Fire returns one fire.
func (s *Store) Fire(ctx context.Context, id string) (domain.Fire, error) {
	fire, err := decode[domain.Fire](s.reads.GetFire(ctx, id))
	return fire, missing(err, "fire", id, "trigger fires NAME")
}

// Fire returns a fire as it is now, given that tx has locked its source.
func (tx *Tx) Fire(ctx context.Context, id string) (domain.Fire, error) {
	return decode[domain.Fire](tx.q.GetFire(ctx, id))
}

// Payload returns what was delivered with a replayable fire.
func (s *Store) Payload(ctx context.Context, fireID string) (json.RawMessage, error) {
	content, err := s.reads.GetPayload(ctx, fireID)
	return json.RawMessage(content), err
}

// Fires lists a source's fires.
func (s *Store) Fires(ctx context.Context, source domain.SourceID, f Filter) (Page[domain.Fire], error) {
	return page[domain.Fire](f, func(at int64, id string, most int32) ([]sqlgen.ListFiresRow, error) {
		return s.reads.ListFires(ctx, sqlgen.ListFiresParams{Source: sourceKey(source), BeforeAt: at, BeforeID: id, Status: f.Status, Most: most})
	})
}

// Backlog reads what a source has fired: as last committed, or as a transaction that has locked it sees it.
type Backlog struct {
	q      *sqlgen.Queries
	source string
}

// Backlog returns a source's.
func (s *Store) Backlog(id domain.SourceID) Backlog { return Backlog{s.reads, sourceKey(id)} }

// Backlog returns a source's.
func (tx *Tx) Backlog(id domain.SourceID) Backlog { return Backlog{tx.q, sourceKey(id)} }

func firstFire(docs []string, err error) (*domain.Fire, error) {
	fires, err := decodeAll[domain.Fire](docs, err)
	if err != nil || len(fires) == 0 {
		return nil, err
	}
	return &fires[0], nil
}

// OfDelivery returns the latest fire of a delivery that was not refused, or nil.
func (b Backlog) OfDelivery(ctx context.Context, delivery string) (*domain.Fire, error) {
	return firstFire(b.q.FireOfDelivery(ctx, b.source, domain.Hash(delivery)))
}

// OfKey returns the latest fire with a key that has started or is to, or nil.
func (b Backlog) OfKey(ctx context.Context, key string) (*domain.Fire, error) {
	return firstFire(b.q.FireOfKey(ctx, b.source, domain.Hash(key)))
}

// OpenOfKey returns the fire with a key whose run is neither completed nor cancelled, or nil.
func (b Backlog) OpenOfKey(ctx context.Context, key string) (*domain.Fire, error) {
	return firstFire(b.q.OpenFireOfKey(ctx, b.source, domain.Hash(key)))
}

// Oldest returns the fire that has been queued for longest, or nil.
func (b Backlog) Oldest(ctx context.Context) (*domain.Fire, error) {
	return firstFire(b.q.QueuedFire(ctx, b.source))
}

// Counts returns how many deliveries were let in during the last minute, and how many of the UTC day's are to run.
func (b Backlog) Counts(ctx context.Context, now time.Time) (recent, today int, err error) {
	minute, day := micros(now.Add(-time.Minute)), micros(DayOf(now))
	until := micros(now.Add(time.Minute)) // later ones are from before the clock was set back
	row, err := b.q.CountFires(ctx, sqlgen.CountFiresParams{Source: b.source, Minute: minute, Day: day, Since: min(minute, day), Until: until})
	return int(row.Recent), int(row.Today), err
}

// DayOf returns the start of the UTC day that holds t.
func DayOf(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

// Load is how much a source has under way.
type Load struct {
	Queued int `json:"queued"`
	Active int `json:"active"`
	// Unfinished adds the runs that wait for the operator to the active ones.
	Unfinished int `json:"unfinished"`
	// AllActive are the active runs of every source.
	AllActive int `json:"-"`
	// Today is what its runs have spent in the UTC day, with all that the active ones may still spend.
	Today domain.Money `json:"committedTodayUsd"`
}

// Load returns it as of now.
func (b Backlog) Load(ctx context.Context, now time.Time) (Load, error) {
	// In this order, a fire that starts in between is counted twice, and never missed.
	queued, queuedErr := b.q.CountQueued(ctx, b.source)
	runs, err := b.q.SourceLoad(ctx, b.source)
	spend, spendErr := b.q.SourceSpend(ctx, sourceScope(b.source, now), b.source)
	return Load{int(queued), int(runs.Active), int(runs.Unfinished), int(runs.AllActive), domain.Money(spend)}, errors.Join(err, queuedErr, spendErr)
}

// Firing is a fire that was to start a run, with that run unless it failed to.
type Firing struct {
	domain.Fire
	Run *domain.Run
}

// Latest returns up to most firings since a time, newest first.
func (b Backlog) Latest(ctx context.Context, since time.Time, most int) ([]Firing, error) {
	rows, err := b.q.LatestOutcomes(ctx, sqlgen.LatestOutcomesParams{Source: b.source, CreatedAt: micros(since), Limit: int32(most)})
	firings := make([]Firing, len(rows))
	for i := 0; err == nil && i < len(rows); i++ {
		if err = json.Unmarshal([]byte(rows[i].Doc), &firings[i].Fire); err == nil && rows[i].Run != "" {
			err = json.Unmarshal([]byte(rows[i].Run), &firings[i].Run)
		}
	}
	return firings, err
}

// ForgetFires drops the fires from before a time with their payloads, but for each source's latest hundred and those of open work.
func (s *Store) ForgetFires(ctx context.Context, before time.Time) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error { return tx.q.DeleteOldFires(ctx, micros(before)) })
}
