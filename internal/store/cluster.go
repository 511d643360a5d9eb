package store

import (
	"context"
	"database/sql"
	"errors"
	"hash/fnv"
	"io/fs"
	"strconv"
	"time"

	"agentos/internal/domain"
	"agentos/internal/store/sqlgen"
)

// TopicShared is signalled when a shared file is written or removed.
const TopicShared = "shared"

// SharedFile returns a shared file as it was stored, or fs.ErrNotExist.
func (s *Store) SharedFile(ctx context.Context, name string) ([]byte, error) {
	content, err := s.reads.GetSharedFile(ctx, name)
	if errors.Is(err, sql.ErrNoRows) {
		err = fs.ErrNotExist
	}
	return content, err
}

// PutSharedFile stores ciphertext, which does not pass the redactor. Without replace, it fails with fs.ErrExist if the name is taken.
func (s *Store) PutSharedFile(ctx context.Context, name string, content []byte, replace bool) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		if tx.topics = append(tx.topics, TopicShared); replace {
			return tx.q.PutSharedFile(ctx, name, content)
		}
		added, err := tx.q.AddSharedFile(ctx, name, content)
		if err == nil && added == 0 {
			err = fs.ErrExist
		}
		return err
	})
}

// DeleteSharedFile succeeds if there is no such file.
func (s *Store) DeleteSharedFile(ctx context.Context, name string) error {
	return s.Write(ctx, func(ctx context.Context, tx *Tx) error {
		tx.topics = append(tx.topics, TopicShared)
		return tx.q.DeleteSharedFile(ctx, name)
	})
}

// Exclusive takes a lock among all nodes, for up to two minutes. On SQLite there is no other node. Do not nest it.
func (s *Store) Exclusive(ctx context.Context, name string) (unlock func(), _ error) {
	return s.ExclusiveFor(ctx, name, 2*time.Minute)
}

// ExclusiveFor is Exclusive for longer work. After most, the holder is taken for dead.
func (s *Store) ExclusiveFor(ctx context.Context, name string, most time.Duration) (unlock func(), _ error) {
	if s.locks == nil {
		return func() {}, nil
	}
	conn, err := s.locks.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := conn.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	unlock = func() { _, _ = tx.Rollback(), conn.Close() } // a connection that failed holds no lock
	key := fnv.New64a()
	_, _ = key.Write([]byte(name))
	if _, err := tx.ExecContext(ctx, "SELECT set_config('idle_in_transaction_session_timeout', $2, true), pg_advisory_xact_lock($1)", int64(key.Sum64()), strconv.FormatInt(most.Milliseconds(), 10)); err != nil { //nolint:gosec // any 64 bits do
		unlock()
		return nil, err
	}
	return unlock, nil
}

// SharedCommit says where a cluster keeps a commit.
type SharedCommit = sqlgen.SharedCommit

// SharedCommit reports false for a commit that no node has shared.
func (s *Store) SharedCommit(ctx context.Context, mirror, id string) (SharedCommit, bool, error) {
	commit, err := s.reads.GetSharedCommit(ctx, mirror, id)
	if errors.Is(err, sql.ErrNoRows) {
		return commit, false, nil
	}
	return commit, err == nil, err
}

// ShareCommit records a commit, unless another node has.
func (s *Store) ShareCommit(ctx context.Context, c SharedCommit, now time.Time) error {
	c.CreatedAt = micros(now)
	return s.writes.AddSharedCommit(ctx, sqlgen.AddSharedCommitParams(c))
}

// LatestSharedCommits lists some of a mirror's, newest first.
func (s *Store) LatestSharedCommits(ctx context.Context, mirror string, most int32) ([]string, error) {
	return s.reads.LatestSharedCommits(ctx, mirror, most)
}

// DropSharedCommit forgets a commit that is no other's base. It returns its pack if nothing else uses that.
func (s *Store) DropSharedCommit(ctx context.Context, mirror, id string) (unused string, _ error) {
	pack, err := s.writes.DropSharedCommit(ctx, mirror, id)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if uses, err := s.reads.CountPackUses(ctx, pack); err != nil || uses > 0 {
		return "", err
	}
	return pack, nil
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.reader.PingContext(ctx) }

// Pools returns the connections for writes and for reads, for their statistics.
func (s *Store) Pools() map[string]*sql.DB {
	return map[string]*sql.DB{"writes": s.writer, "reads": s.reader}
}

// Census counts the runs by status, and the inbox's open items.
func (s *Store) Census(ctx context.Context) (runs map[domain.Status]int64, open int64, _ error) {
	rows, err := s.reads.CountRuns(ctx)
	if err != nil {
		return nil, 0, err
	}
	runs = map[domain.Status]int64{}
	for _, row := range rows {
		runs[domain.Status(row.Status)] = row.Total
	}
	open, err = s.reads.CountOpenItems(ctx)
	return runs, open, err
}
