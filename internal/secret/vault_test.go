package secret_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/oauth2"

	"agentos/internal/domain"
	"agentos/internal/redact"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

type fixture struct {
	*secret.Vault
	t        testing.TB
	dir      string
	db       *store.Store
	redactor *redact.Redactor
	google   string
	signIn   func() (oauth2.TokenSource, error)
}

func newFixture(t testing.TB, config store.Config) *fixture {
	f := &fixture{t: t, dir: filepath.Join(t.TempDir(), "secrets"), db: storetest.Open(t, config)}
	f.signIn = func() (oauth2.TokenSource, error) { return nil, errors.New("no credentials") }
	return f.restarted()
}

// restarted returns the vault as a new process has it.
func (f *fixture) restarted() *fixture {
	next := *f
	next.redactor = redact.New()
	var err error
	next.Vault, err = secret.OpenWithGoogle(f.dir, f.db, next.redactor, f.google, f.signIn)
	f.must(err)
	return &next
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) refer(name, providerRef string) error {
	_, err := f.Set(f.t.Context(), "acme", name, secret.Setting{ProviderRef: providerRef})
	return err
}

func (f *fixture) expectValue(name, want string) {
	f.t.Helper()
	if got, err := f.Value(f.t.Context(), "acme", name); got != want || err != nil {
		f.t.Errorf("%s is %q (%v), want %q", name, got, err, want)
	}
	f.expectRedacted(want)
}

func (f *fixture) expectRedacted(values ...string) {
	f.t.Helper()
	for _, value := range values {
		if got := f.redactor.String(value); got != redact.Marker {
			f.t.Errorf("the redactor leaves %q", got)
		}
	}
}

// expectProblem returns all that the problem says.
func expectProblem(t testing.TB, err error, code domain.Code, part string) string {
	t.Helper()
	var problem *domain.Problem
	if !errors.As(err, &problem) {
		t.Fatalf("got %v, want a problem with %q", err, part)
	}
	said := problem.Message + " " + problem.Next
	if problem.Code != code || !strings.Contains(said, part) || problem.Next == "" {
		t.Errorf("got %s: %s, want %s with %q", problem.Code, said, code, part)
	}
	return said
}

func madeUp() string { return "made-up-" + rand.Text() }

func TestSetRotateAndDelete(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		f, ctx, first, second := newFixture(t, config), t.Context(), madeUp(), madeUp()+"\r\nsecond line\n"
		_, err := f.Set(ctx, "acme", "token", secret.Setting{Value: first, Purpose: "repo"})
		f.must(err)
		f.expectValue("token", first)
		_, err = f.Value(ctx, "other", "token")
		expectProblem(t, err, domain.CodeNotFound, "agentos secret set token --project other")
		expectProblem(t, f.Delete(ctx, "other", "token"), domain.CodeNotFound, "secret list")

		f.must(f.Put(ctx, "acme", "token", second))
		f.must(f.Put(ctx, "other", "token", madeUp()))
		f.must(f.Put(ctx, "acme", "Token", madeUp()))
		f.restarted().expectRedacted(second)
		f.expectValue("token", second)
		refs, err := f.List(ctx, "acme")
		if err != nil || len(refs) != 2 || refs[1].Name != "token" || refs[1].Version != 2 || refs[1].Purpose != "repo" || !refs[1].UpdatedAt.After(refs[1].CreatedAt) {
			t.Errorf("listed %+v (%v)", refs, err)
		}

		f.must(f.Delete(ctx, "acme", "token"))
		_, err = f.Value(ctx, "acme", "token")
		expectProblem(t, err, domain.CodeNotFound, "token")
		f.expectRedacted(first, second)
		if left, _ := filepath.Glob(filepath.Join(f.dir, "*.age")); len(left) != 2 {
			t.Errorf("want the files of two secrets, got %v", left)
		}
	})
}

func TestReadersSeeAWholeValueDuringRotation(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		f := newFixture(t, config)
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() {
				name := fmt.Sprint("oauth.", i%2)
				for range 5 {
					err := f.Put(t.Context(), "acme", name, name+madeUp())
					if value, readErr := f.Value(t.Context(), "acme", name); err != nil || readErr != nil || !strings.HasPrefix(value, name) {
						t.Errorf("%s is %q (%v, %v)", name, value, err, readErr)
					}
				}
			})
		}
		all.Wait()
		if refs, err := f.List(t.Context(), "acme"); err != nil || refs[0].Version != 20 || refs[1].Version != 20 {
			t.Errorf("listed %+v (%v)", refs, err)
		}
	})
}

func TestValuesOnDiskNeedTheKey(t *testing.T) {
	f, value := newFixture(t, storetest.SQLite(t)), madeUp()
	if _, err := os.Stat(f.dir); err == nil {
		t.Error("the folder is made before it is needed")
	}
	f.must(f.Put(t.Context(), "acme", "token", value))
	kept, _ := filepath.Glob(filepath.Join(f.dir, "*"))
	for _, file := range kept {
		content, _ := os.ReadFile(file)
		if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 || len(kept) != 2 || bytes.Contains(content, []byte(value)) {
			t.Errorf("%s, of %d files, is not private and encrypted (%v)", file, len(kept), err)
		}
	}

	key := filepath.Join(f.dir, "key.txt")
	f.must(os.WriteFile(key, []byte("damaged"), 0o600))
	f = f.restarted()
	_, err := f.Value(t.Context(), "acme", "token")
	expectProblem(t, err, domain.CodeSettings, "Restore the folder")
	expectProblem(t, f.Put(t.Context(), "acme", "token", value), domain.CodeSettings, "Restore the folder")
	f.must(os.Remove(key))
	f.must(f.Put(t.Context(), "acme", "token", value))
	f.expectValue("token", value)
}

func TestReferencesAreReadAtEachUse(t *testing.T) {
	f, inEnv, inFile, rotated := newFixture(t, storetest.SQLite(t)), madeUp(), madeUp(), madeUp()
	file := filepath.Join(t.TempDir(), "token")
	t.Setenv("MADE_UP_TOKEN", inEnv)
	f.must(os.WriteFile(file, []byte(inFile+"\r\n"), 0o600))
	f.must(f.Put(t.Context(), "acme", "a", madeUp()))
	f.must(f.refer("a", "env:MADE_UP_TOKEN"))
	f.must(f.refer("b", "file:"+file))
	if left, _ := filepath.Glob(filepath.Join(f.dir, "*.age")); len(left) > 0 {
		t.Errorf("the value that a reference replaced is left: %v", left)
	}
	f.restarted().expectRedacted(inEnv, inFile)
	f.expectValue("a", inEnv)
	f.expectValue("b", inFile)

	f.must(os.WriteFile(file, []byte(rotated), 0o600))
	f.expectValue("b", rotated)
	f.must(os.WriteFile(file, []byte("short"), 0o600))
	_, err := f.restarted().Value(t.Context(), "acme", "b")
	expectProblem(t, err, domain.CodeInvalid, file)
}

func TestRefusalsRepeatNoValue(t *testing.T) {
	f, value, pipe := newFixture(t, storetest.SQLite(t)), madeUp(), filepath.Join(t.TempDir(), "pipe")
	f.must(syscall.Mkfifo(pipe, 0o600))
	for _, c := range []struct {
		name    string
		setting secret.Setting
		code    domain.Code
		says    string
	}{
		{"a", secret.Setting{}, domain.CodeInvalid, "empty"},
		{"a", secret.Setting{Value: "  seven77  "}, domain.CodeInvalid, "too short to redact"},
		{"a", secret.Setting{Value: value + strings.Repeat("a", secret.MaxValue)}, domain.CodeTooLarge, "64 KiB"},
		{"a", secret.Setting{Value: value + "\x00"}, domain.CodeInvalid, "base64"},
		{"a", secret.Setting{Value: value, Purpose: value}, domain.CodeInvalid, "webhook"},
		{"a", secret.Setting{Value: value, ProviderRef: "env:PATH"}, domain.CodeInvalid, "not both"},
		{"../" + value, secret.Setting{Value: value}, domain.CodeInvalid, "name is not valid"},
		{value, secret.Setting{Value: value}, domain.CodeInvalid, "holds its value"},
		{"a", secret.Setting{ProviderRef: value}, domain.CodeInvalid, "no known provider"},
		{"a", secret.Setting{ProviderRef: "encrypted"}, domain.CodeInvalid, "no known provider"},
		{"a", secret.Setting{ProviderRef: "env:" + value}, domain.CodeSettings, "no such variable"},
		{"a", secret.Setting{ProviderRef: "file:" + value}, domain.CodeInvalid, "absolute"},
		{"a", secret.Setting{ProviderRef: "file:/" + value}, domain.CodeSettings, "no such file"},
		{"a", secret.Setting{ProviderRef: "file:" + pipe}, domain.CodeSettings, "not a regular file"},
		{"a", secret.Setting{ProviderRef: "google:" + value}, domain.CodeInvalid, "projects/PROJECT"},
		{"a", secret.Setting{ProviderRef: "google:projects/p/secrets/" + value}, domain.CodeSettings, "GOOGLE_APPLICATION_CREDENTIALS"},
	} {
		_, err := f.Set(t.Context(), "acme", c.name, c.setting)
		if said := expectProblem(t, err, c.code, c.says); strings.Contains(said, value) {
			t.Errorf("the value is in: %s", said)
		}
	}
	if refs, err := f.List(t.Context(), "acme"); len(refs) > 0 || err != nil {
		t.Errorf("listed %v (%v)", refs, err)
	}
}

func BenchmarkOpenWith300Secrets(b *testing.B) {
	f := newFixture(b, storetest.SQLite(b))
	for i := range 300 {
		f.must(f.Put(b.Context(), "acme", fmt.Sprint("s", i), madeUp()))
	}
	for b.Loop() {
		f.restarted()
	}
}
