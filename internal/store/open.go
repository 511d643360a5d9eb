package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // registers the driver

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/store/sqlgen"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Config says where the data lives.
type Config struct {
	URL      string // PostgreSQL's; if empty, SQLite is used
	Path     string // SQLite's file
	Blobs    *blob.Store
	Redactor *redact.Redactor
	// Silence, unless it is zero, is when PostgreSQL ends the transaction of a node that it no longer hears, and frees its locks.
	Silence time.Duration
}

// Open connects to the database and brings its schema up to date.
func Open(ctx context.Context, config Config) (*Store, error) {
	s := &Store{blobs: config.Blobs, redactor: config.Redactor}
	s.patience, s.giveUp = context.WithCancel(context.Background())
	var err error
	if config.URL == "" {
		err = s.openSQLite(ctx, config.Path)
	} else {
		err = s.openPostgres(ctx, config.URL, config.Silence)
	}
	if err == nil {
		s.writes, err = sqlgen.Prepare(ctx, s.writer)
	}
	if err == nil {
		s.reads, err = sqlgen.Prepare(ctx, s.reader)
	}
	if err != nil {
		if s.peers != nil {
			s.peers.close()
		}
		if s.locks != nil {
			err = errors.Join(err, s.locks.Close())
		}
		if s.writer != nil {
			err = errors.Join(err, s.reader.Close(), s.writer.Close())
		}
		return nil, err
	}
	return s, nil
}

func sqliteAddress(path string) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(10000)"}).String()
}

func sqliteWriter(path string) (*sql.DB, error) {
	// synchronous=FULL: a reservation that was granted survives a power cut too.
	address := sqliteAddress(path) + "&_pragma=journal_mode(WAL)&_pragma=journal_size_limit(67108864)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=temp_store(MEMORY)&_txlock=immediate"
	// Only a new file can be told to give space back. On any other this would be a write, which a full disk refuses.
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		address += "&_pragma=auto_vacuum(INCREMENTAL)"
	}
	db, err := sql.Open("sqlite", address)
	if err != nil {
		return nil, err
	}
	return limit(db, 1), nil
}

func (s *Store) openSQLite(ctx context.Context, path string) error {
	writer, err := sqliteWriter(path)
	if err != nil {
		return err
	}
	reader, err := sql.Open("sqlite", sqliteAddress(path)+"&_pragma=query_only(1)")
	if err != nil {
		return errors.Join(err, writer.Close())
	}
	s.writer, s.reader = writer, limit(reader, 4)
	return migrate(ctx, goose.DialectSQLite3, s.writer, latest)
}

func (s *Store) openPostgres(ctx context.Context, address string, silence time.Duration) error {
	const next = "Check AGENTOS_DATABASE_URL, such as postgres://user:password@host/database, or unset it to use SQLite."
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return domain.Problemf(domain.CodeInvalid, "the database's address is not valid: %v", err).Then(next)
	}
	if config.DialFunc = marking(config.DialFunc); config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	impatient := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf("SET idle_in_transaction_session_timeout = %d", silence.Milliseconds()))
		return err
	})
	s.writer, s.reader, s.locks = limit(stdlib.OpenDB(*config, impatient), 8), limit(stdlib.OpenDB(*config), 8), limit(stdlib.OpenDB(*config), 4)
	if s.peers, err = listen(ctx, config, &s.signals); err != nil {
		return domain.Problemf(domain.CodeInvalid, "cannot reach PostgreSQL: %v", err).Then(next)
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	return migrate(ctx, goose.DialectPostgres, s.writer, latest, goose.WithSessionLocker(locker))
}

// limit keeps a pool's connections open, and with them their prepared statements.
func limit(db *sql.DB, connections int) *sql.DB {
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// latest stands for the last migration.
const latest = math.MaxInt64

// migrate brings a database up to a schema. It refuses a newer one before it writes.
func migrate(ctx context.Context, dialect goose.Dialect, db *sql.DB, schema int64, options ...goose.ProviderOption) error {
	var format int64
	_ = db.QueryRowContext(ctx, "SELECT version FROM home_format").Scan(&format) // a new database has no such table
	if err := domain.CheckFormat("the database", format); err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, files, append(options, withFullText(dialect)...)...)
	if err != nil {
		return err
	}
	if _, err := provider.UpTo(ctx, schema); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if schema != latest {
		stored = schema
	}
	if err == nil && stored > known {
		return domain.Problemf(domain.CodeConflict, "the database has the schema %d, and this agentos knows only up to %d", stored, known).
			Then("Upgrade agentos. Nothing was changed.")
	}
	return err
}
