package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicRests is signalled when a run has come to rest, or a postmortem's review has come due.
const TopicRests = "rests"

// Rest is a run's stop, completion or cancellation that has not been looked back on.
type Rest struct {
	RunID string
	Seq   int64
	At    time.Time
}

// noteRest commits with the event, so that no crash can lose a postmortem.
func (tx *Tx) noteRest(ctx context.Context, runID string, seq int64, note domain.Note) error {
	if change, is := note.Data.(domain.StatusChange); !is || change.Status != domain.Stopped && !change.Status.Final() {
		return nil
	}
	tx.topics = append(tx.topics, TopicRests)
	return tx.q.AddRest(ctx, sqlgen.AddRestParams{RunID: runID, Seq: seq, At: micros(note.At)})
}

// Rests returns the oldest.
func (l Learned) Rests(ctx context.Context, most int) ([]Rest, error) {
	rows, err := l.q.ListRests(ctx, int32(most))
	rests := make([]Rest, len(rows))
	for i, row := range rows {
		rests[i] = Rest{row.RunID, row.Seq, time.UnixMicro(row.At).UTC()}
	}
	return rests, err
}

// TakeRest forgets a rest. Of all who read the same one, one succeeds.
func (l Learning) TakeRest(ctx context.Context, rest Rest) (bool, error) {
	taken, err := l.q.DeleteRest(ctx, rest.RunID, rest.Seq)
	return taken > 0, err
}

// PutPostmortem stores one.
func (l Learning) PutPostmortem(ctx context.Context, p domain.Postmortem) error {
	doc, err := l.tx.store.encode(p)
	if err != nil {
		return err
	}
	if l.changed(); p.Inquest.Status == domain.InquestDue {
		l.tx.topics = append(l.tx.topics, TopicRests)
	}
	return l.q.PutPostmortem(ctx, sqlgen.PutPostmortemParams{
		ID: p.ID, Project: p.Project, RunID: p.RunID, Review: string(p.Inquest.Status), CreatedAt: micros(p.CreatedAt), Doc: doc,
	})
}

// Postmortem returns one.
func (l Learned) Postmortem(ctx context.Context, id string) (domain.Postmortem, error) {
	p, err := decode[domain.Postmortem](l.q.GetPostmortem(ctx, id))
	return p, missing(err, "postmortem", id, "postmortem list")
}

// PostmortemsOf returns a run's, oldest first.
func (l Learned) PostmortemsOf(ctx context.Context, runID string) ([]domain.Postmortem, error) {
	return decodeAll[domain.Postmortem](l.q.PostmortemsOfRun(ctx, runID))
}

// DuePostmortems returns the ids of some whose review is yet to start.
func (l Learned) DuePostmortems(ctx context.Context) ([]string, error) {
	return l.q.DuePostmortems(ctx)
}

// Postmortems lists f.Project's.
func (l Learned) Postmortems(ctx context.Context, f Filter) (Page[domain.Postmortem], error) {
	return page[domain.Postmortem](f, func(at int64, id string, most int32) ([]sqlgen.ListPostmortemsRow, error) {
		return l.q.ListPostmortems(ctx, sqlgen.ListPostmortemsParams{Project: f.Project, BeforeAt: at, BeforeID: id, Most: most})
	})
}

func keyOf(source *domain.Source) string {
	if source == nil {
		return ""
	}
	return sourceKey(source.SourceID)
}

// CountInquest sets what a reviewer's run counts for on the day that it was filed. source is that of the run under review.
func (l Learning) CountInquest(ctx context.Context, run domain.Run, source *domain.Source, cost domain.Money) error {
	return l.q.PutInquest(ctx, sqlgen.PutInquestParams{RunID: run.ID, Source: keyOf(source), Cost: int64(cost), CreatedAt: micros(run.CreatedAt)})
}

// InquestsOn returns what a day's reviews count for, and how many of them were of a source's runs.
func (l Learned) InquestsOn(ctx context.Context, day time.Time, source *domain.Source) (cost domain.Money, ofSource int64, err error) {
	row, err := l.q.InquestsSince(ctx, keyOf(source), micros(DayOf(day)))
	return domain.Money(row.Cost), row.OfSource, err
}
