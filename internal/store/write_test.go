package store

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"agentos/internal/redact"
)

var errRefused = errors.New("refused")

// inOneGroup has changes share a commit, in order, and returns what each caller was told.
func inOneGroup(s *Store, changes ...func(context.Context, *Tx) error) []error {
	told, running := make([]error, len(changes)), make(chan struct{})
	var callers sync.WaitGroup
	for i, change := range changes {
		callers.Go(func() {
			defer func() {
				if recover() != nil {
					told[i] = errors.New("panicked")
				}
			}()
			told[i] = s.Write(context.Background(), func(ctx context.Context, tx *Tx) error {
				s.writers.open.began = time.Now().Add(time.Hour)
				running <- struct{}{}
				for i < len(changes)-1 && s.writers.waiting.Load() == 0 {
					runtime.Gosched()
				}
				return change(ctx, tx)
			})
		})
		<-running
	}
	callers.Wait()
	return told
}

func TestChangesThatShareACommitStandOrFallAsTheirCallersAreTold(t *testing.T) {
	adds := func(name string, then func() error) func(context.Context, *Tx) error {
		return func(ctx context.Context, tx *Tx) error {
			return errors.Join(tx.q.AddProject(ctx, name, `"`+name+`"`), then())
		}
	}
	succeeds, fails, panics := func() error { return nil }, func() error { return errRefused }, func() error { panic("a fault") }
	for name, c := range map[string]struct {
		second func(*Store) func() error
		stored string
	}{
		"a success": {func(*Store) func() error { return succeeds }, "abc"},
		"a refusal": {func(*Store) func() error { return fails }, "ac"},
		"a panic":   {func(*Store) func() error { return panics }, "ac"},
		"the loss of the transaction, as on a full disk": {func(s *Store) func() error {
			return func() error { _, err := s.writers.open.raw.Exec("ROLLBACK"); return errors.Join(err, errRefused) }
		}, "c"},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Open(t.Context(), Config{Path: filepath.Join(t.TempDir(), "db"), Redactor: redact.New()})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			told := inOneGroup(s, adds("a", succeeds), adds("b", c.second(s)), adds("c", succeeds))
			stored, err := decodeAll[string](s.reads.ListProjects(t.Context()))
			if got := strings.Join(stored, ""); err != nil || got != c.stored {
				t.Errorf("stored %q (%v), want %q", got, err, c.stored)
			}
			for i, name := range []string{"a", "b", "c"} {
				if (told[i] == nil) != strings.Contains(c.stored, name) {
					t.Errorf("the caller of %s was told %v", name, told[i])
				}
			}
		})
	}
}
