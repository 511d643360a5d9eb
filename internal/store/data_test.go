package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

// direct opens a store's database behind its back.
func direct(t *testing.T, config store.Config) *sql.DB {
	driver, address := "pgx", config.URL
	if address == "" {
		driver, address = "sqlite", (&url.URL{Scheme: "file", Path: config.Path}).String()
	}
	db, err := sql.Open(driver, address)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestANewerDatabaseIsRefusedAndLeftAsItIs(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		storetest.Open(t, config)
		db := direct(t, config)
		var format, migrations int
		must(t, db.QueryRow("SELECT version FROM home_format").Scan(&format))
		if format != domain.Format {
			t.Errorf("the migrations leave the format %d, and the release is of %d", format, domain.Format)
		}
		refused := func(change, want string) {
			t.Helper()
			_, err := db.Exec(change)
			must(t, err)
			if _, err := store.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		refused("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)", "schema 9999")
		// A later release may have folded the migrations, so that this one would think that its own are due.
		refused("UPDATE home_format SET version = version + 1; DELETE FROM goose_db_version", fmt.Sprintf("format %d, from a newer agentos", format+1))
		if must(t, db.QueryRow("SELECT count(*) FROM goose_db_version").Scan(&migrations)); migrations != 0 {
			t.Errorf("%d migrations were recorded in it", migrations)
		}
	})
}

func say(t *testing.T, s *store.Store, runID string, count int, text string) {
	t.Helper()
	notes := make([]domain.Note, count)
	for i := range notes {
		notes[i] = domain.Note{Type: domain.EventOutput, At: epoch, Text: text}
	}
	must(t, s.Write(t.Context(), func(ctx context.Context, tx *store.Tx) error { return tx.Append(ctx, runID, notes...) }))
}

func dump(t *testing.T, snapshot *store.Snapshot) map[string]string {
	t.Helper()
	defer snapshot.Close()
	tables := map[string]string{}
	must(t, snapshot.Dump(t.Context(), func(table string, write func(io.Writer) error) error {
		var rows bytes.Buffer
		err := write(&rows)
		tables[table] = rows.String()
		return err
	}))
	return tables
}

func TestASnapshotIsOfOneMomentAndLoadsAsItWas(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, s := t.Context(), storetest.Open(t, config)
		run := running(t, s, domain.Mandate{Title: "ü😀 <b>\u2028\"\\\n", Budget: domain.Budget{Cost: 1<<53 + 1}})
		say(t, s, run.Run.ID, 3, "before")
		entry := domain.Memory{ID: "m1", Status: domain.MemoryActive, CreatedAt: epoch}
		entry.Text = "the walrus test is flaky"
		must(t, s.Learn(ctx, epoch, func(ctx context.Context, l store.Learning) (string, error) {
			lesson := domain.Lesson{ID: "l1", Project: domain.DefaultProject}
			if err := l.PutLesson(ctx, lesson, "", nil); err != nil {
				return "", err
			}
			lesson.ID = "l2"
			if err := l.PutLesson(ctx, lesson, "", []byte{0, 0xff}); err != nil {
				return "", err
			}
			return "", l.PutMemories(ctx, entry)
		}))
		payload := json.RawMessage(`"text"`)
		if config.URL == "" {
			payload = json.RawMessage("\"not UTF-8: \xff\"") // which only SQLite takes
		}
		must(t, s.Write(ctx, func(ctx context.Context, tx *store.Tx) error {
			return tx.PutFire(ctx, domain.Fire{ID: "w1", CreatedAt: epoch}, payload)
		}))

		snapshot, err := s.Snapshot(ctx)
		must(t, err)
		say(t, s, run.Run.ID, 1, "after")
		running(t, s, domain.Mandate{Title: "after"})
		tables := dump(t, snapshot)
		if all := fmt.Sprint(tables); !strings.Contains(all, "before") || strings.Contains(all, `\"after\"`) || snapshot.Runs != 1 {
			t.Errorf("the snapshot is not of its moment: %s", all)
		}

		load := func(schema int64) (store.Config, error) {
			into := storetest.SQLite(t)
			return into, store.LoadDump(ctx, into.Path, schema, func(table string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(tables[table])), nil })
		}
		into, err := load(snapshot.Schema)
		must(t, err)
		loaded := storetest.Open(t, into)
		again, err := loaded.Snapshot(ctx)
		must(t, err)
		if diff := cmp.Diff(tables, dump(t, again)); diff != "" {
			t.Error(diff)
		}
		if got, err := loaded.Payload(ctx, "w1"); err != nil || !bytes.Equal(got, payload) {
			t.Errorf("the payload is %q, %v", got, err)
		}
		if found, err := loaded.SearchMemory(ctx, domain.DefaultProject, nil, "walrus", epoch, 10); err != nil || len(found) != 1 {
			t.Errorf("a search finds %v, %v", found, err)
		}

		if _, err := load(snapshot.Schema + 1); err == nil || !strings.Contains(err.Error(), "knows only up to") {
			t.Errorf("a newer schema gives %v", err)
		}
		tables["runs"], _, _ = strings.Cut(tables["runs"], "\n")
		if _, err := load(snapshot.Schema); err == nil || !strings.Contains(err.Error(), "something that is missing") {
			t.Errorf("rows without their run give %v", err)
		}
	})
}

func TestSQLiteGivesPrunedSpaceBackToTheDisk(t *testing.T) {
	t.Parallel()
	ctx, config := t.Context(), storetest.SQLite(t)
	s := storetest.Open(t, config)
	size := func() int64 {
		must(t, s.Shrink(ctx))
		_, err := direct(t, config).Exec("PRAGMA wal_checkpoint")
		must(t, err)
		info, err := os.Stat(filepath.Clean(config.Path))
		must(t, err)
		return info.Size()
	}
	empty, run := size(), running(t, s, domain.Mandate{})
	say(t, s, run.Run.ID, 3000, strings.Repeat("x", 1500))
	full := size() - empty
	must(t, s.PruneCommentary(ctx, run.Run.ID))
	pruned := size() - empty
	must(t, s.DeleteRun(ctx, run))
	if deleted := size() - empty; pruned > full/4 || deleted > full/50 {
		t.Errorf("the run took %d bytes, %d once pruned and %d once deleted", full, pruned, deleted)
	}
}

func TestAHoldSparesTheDeliveriesThatItCovers(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		ctx, s := t.Context(), storetest.Open(t, config)
		run := running(t, s, domain.Mandate{})
		must(t, change(t, s, run.Run.ID, func(state *domain.RunState) { state.Run.Status = domain.Completed }))
		// The latest hundred of a source always stay.
		must(t, s.Write(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			for _, project := range []string{domain.DefaultProject, domain.DefaultProject + "2"} {
				for i := 0; err == nil && i < 102; i++ {
					fire := domain.Fire{ID: fmt.Sprint(project, "-", i), Source: domain.SourceID{Project: project}, Status: domain.FireStarted, CreatedAt: epoch.Add(time.Duration(i) * time.Second)}
					if fire.ID == "default-0" {
						fire.RunID = run.Run.ID
					}
					err = tx.PutFire(ctx, fire, nil)
				}
			}
			return err
		}))
		for id, runID := range map[string]string{"on the project": "", "on the run": run.Run.ID} {
			must(t, s.PlaceHold(ctx, domain.Hold{ID: id, Project: domain.DefaultProject, RunID: runID, CreatedAt: epoch}))
		}
		for _, step := range []struct{ left, release string }{{"default-0 default-1", "on the project"}, {"default-0", "on the run"}, {"", "on the run"}} {
			must(t, s.ForgetFires(ctx, epoch.Add(time.Hour)))
			var left []string
			for _, id := range []string{"default-0", "default-1", "default2-0"} {
				if _, err := s.Fire(ctx, id); err == nil {
					left = append(left, id)
				}
			}
			if got := strings.Join(left, " "); got != step.left {
				t.Errorf("before the hold %s is released, %q are left; want %q", step.release, got, step.left)
			}
			must(t, s.ReleaseHold(ctx, step.release, "op", epoch))
		}
	})
}
