package store

import (
	"context"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// Notice is a push that one device is owed for one event.
type Notice struct {
	DeviceID, RunID string
	Seq             int64
	DueAt           time.Time
	Tries           int64
}

// calls reports whether a note may be worth a push. Whether it still is, is decided when it is sent.
func calls(note domain.Note) bool {
	switch data := note.Data.(type) {
	case domain.InboxItem:
		return note.Type == domain.EventInbox && data.Status == domain.ItemOpen
	case *domain.InboxItem:
		return note.Type == domain.EventInbox && data.Answer == nil
	case domain.StatusChange:
		return data.Status == domain.Completed || data.Status == domain.Stopped || data.Status == domain.AwaitingApproval
	}
	return false
}

// owe commits with the event, so that no crash can part the two.
func (tx *Tx) owe(ctx context.Context, runID string, seq int64, now time.Time) error {
	owed, err := tx.q.AddNotices(ctx, sqlgen.AddNoticesParams{RunID: runID, Seq: seq, Since: micros(now.Add(-deviceLasts))})
	if owed > 0 {
		tx.topics = append(tx.topics, TopicNotices)
	}
	return err
}

// Notices returns those that are due soonest.
func (s *Store) Notices(ctx context.Context, limit int) ([]Notice, error) {
	rows, err := s.reads.ListNotices(ctx, int32(limit))
	notices := make([]Notice, len(rows))
	for i, row := range rows {
		notices[i] = Notice{row.DeviceID, row.RunID, row.Seq, time.UnixMicro(row.DueAt), row.Tries}
	}
	return notices, err
}

// ClaimNotice counts a try and puts the next one off until a time. Of all who read the same notice, one succeeds.
func (s *Store) ClaimNotice(ctx context.Context, n Notice, until time.Time) (claimed bool, err error) {
	err = s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		changed, err := tx.q.ClaimNotice(ctx, sqlgen.ClaimNoticeParams{DeviceID: n.DeviceID, RunID: n.RunID, Seq: n.Seq, Tries: n.Tries, DueAt: micros(until)})
		claimed = changed > 0
		return err
	})
	return claimed && err == nil, err
}

// SettleNotice forgets a notice that was sent, or never will be.
func (s *Store) SettleNotice(ctx context.Context, n Notice) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		return tx.q.DeleteNotice(ctx, sqlgen.DeleteNoticeParams{DeviceID: n.DeviceID, RunID: n.RunID, Seq: n.Seq})
	})
}
