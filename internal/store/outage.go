package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// passingStates start the codes of PostgreSQL's errors that say nothing about the statement: a lost connection,
// a deadlock, a lack of resources, a shutdown, a transaction that was silent for too long, and a standby.
var passingStates = []string{"08", "40", "53", "57P", "25P03", "25006"}

// Unavailable reports an error of the database's that may pass, so that the same call could succeed later.
func Unavailable(err error) bool {
	if refusal, is := errors.AsType[*sqlite.Error](err); is {
		return slices.Contains([]int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY}, refusal.Code()&0xff)
	}
	broken := []error{errDisconnected, errGroupLost, pgconn.ErrConnClosed, driver.ErrBadConn}
	if errors.As(err, new(*pgconn.ConnectError)) || slices.ContainsFunc(broken, func(cause error) bool { return errors.Is(err, cause) }) {
		return true
	}
	refusal, is := errors.AsType[*pgconn.PgError](err)
	return is && slices.ContainsFunc(passingStates, func(state string) bool { return strings.HasPrefix(refusal.Code, state) })
}

// GiveUp ends all waiting for the database, now and later. It is for a server that must stop.
func (s *Store) GiveUp() { s.giveUp() }

// GivenUp is closed by GiveUp.
func (s *Store) GivenUp() <-chan struct{} { return s.patience.Done() }

// Await repeats a call for as long as the database is Unavailable, until ctx ends or the store gives up.
func (s *Store) Await(ctx context.Context, what string, call func() error) error {
	return repeat(ctx.Done(), what, call, func(err error) bool { return Unavailable(err) && s.patience.Err() == nil })
}

// insist is Write for a change that may run again. It waits out an outage.
func (s *Store) insist(ctx context.Context, what string, change func(context.Context, *Tx) error) error {
	return s.Await(ctx, what, func() error { return s.Write(ctx, change) })
}

// Persist repeats a write that must not be lost, whatever it fails with, until it succeeds or giveUp is closed.
func Persist(giveUp <-chan struct{}, what string, write func() error) {
	_ = repeat(giveUp, what, write, func(error) bool { return true }) // it is in the log
}

func repeat(giveUp <-chan struct{}, what string, call func() error, again func(error) bool) error {
	logged := ""
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := call()
		if err == nil || !again(err) {
			return err
		}
		if err.Error() != logged {
			logged = err.Error()
			slog.Error("cannot "+what+", and keeps trying", "error", err)
		}
		select {
		case <-giveUp:
			return err
		case <-time.After(pause):
		}
	}
}

// incarnation changes when PostgreSQL crashes or another takes its place. It may then give a transaction's number out again.
const incarnation = "coalesce(pg_stat_get_bgwriter_stat_reset_time(), pg_postmaster_start_time())"

var errInDoubt = fmt.Errorf("%w, and PostgreSQL has not noticed yet", errDisconnected)

// commitRemotely ends a transaction of PostgreSQL's, and tells the other nodes. If the connection breaks under it,
// PostgreSQL is asked what came of it: a change that is repeated because it only seemed to fail would be made twice.
func (s *Store) commitRemotely(ctx context.Context, tx *sql.Tx, topics []string) error {
	var number string
	var by time.Time
	err := tx.QueryRowContext(ctx, "SELECT pg_current_xact_id()::text, "+incarnation+", count(pg_notify('agentos', notice)) FROM unnest($1::text[]) AS notice",
		s.peers.notices(topics)).Scan(&number, &by, new(int))
	if err != nil {
		return err
	}
	if err = tx.Commit(); !Unavailable(err) {
		return err
	}
	var status sql.NullString
	_ = s.Await(ctx, "learn whether a change was stored", func() error { // then it counts as not stored
		err := s.reader.QueryRowContext(ctx, "SELECT CASE WHEN "+incarnation+" = $2 THEN pg_xact_status($1::text::xid8) END", number, by).Scan(&status)
		if err == nil && status.String == "in progress" {
			return errInDoubt
		}
		return err
	})
	if status.String == "committed" {
		return nil
	}
	return err
}

var errDisconnected = errors.New("the connection to the database broke")

// marking has the errors of a database's connections tell themselves from those of any other.
func marking(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return markedConn{conn}, nil
	}
}

type markedConn struct{ net.Conn }

func (c markedConn) Read(p []byte) (int, error)  { return marked(c.Conn.Read(p)) }
func (c markedConn) Write(p []byte) (int, error) { return marked(c.Conn.Write(p)) }

// marked leaves a deadline as it is, since that is how the driver interrupts a sound connection.
func marked(n int, err error) (int, error) {
	if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("%w: %w", errDisconnected, err)
	}
	return n, err
}
