package files_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

const (
	project = domain.DefaultProject
	folder  = "(folder)" // in place of content
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func codeOf(err error) domain.Code {
	if problem := (*domain.Problem)(nil); errors.As(err, &problem) && problem.Next != "" {
		return problem.Code
	} else if err != nil {
		return domain.Code(err.Error())
	}
	return ""
}

type fixture struct {
	*files.Service
	t      *testing.T
	db     *store.Store
	config store.Config
}

func onBoth(t *testing.T, test func(*testing.T, fixture)) {
	storetest.OnBoth(t, func(t *testing.T, config store.Config) {
		db := storetest.Open(t, config)
		test(t, fixture{files.New(db, config.Blobs), t, db, config})
	})
}

func (f fixture) expect(err error, code domain.Code) {
	f.t.Helper()
	if codeOf(err) != code {
		f.t.Fatalf("got %q (%v), want %q", codeOf(err), err, code)
	}
}

func (f fixture) write(path, content string) error {
	_, err := f.Write(f.t.Context(), project, path, strings.NewReader(content), "tester")
	return err
}

// walk returns the content of all that can be reached from a folder, two entries to a page.
func (f fixture) walk(from string) map[string]string {
	found := map[string]string{}
	var names []string
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := f.List(f.t.Context(), project, from, cursor, 2)
		f.expect(err, "")
		for _, file := range page.Items {
			if names = append(names, file.Name); file.Folder {
				found[file.Path] = folder
				maps.Copy(found, f.walk(file.Path))
				continue
			}
			_, content, err := f.Open(f.t.Context(), project, file.Path)
			f.expect(err, "")
			text, err := io.ReadAll(content)
			f.expect(errors.Join(err, content.Close()), "")
			found[file.Path] = string(text)
		}
		cursor = page.Next
	}
	if !slices.IsSorted(names) {
		f.t.Errorf("%s lists as %q", from, names)
	}
	return found
}

// model is a naive tree: the content at each path.
type model map[string]string

func (m model) put(at, content string) domain.Code {
	for above := path.Dir(at); above != "/"; above = path.Dir(above) {
		if m[above] != "" && m[above] != folder {
			return domain.CodeConflict
		}
	}
	if m[at] != "" && (m[at] == folder) != (content == folder) {
		return domain.CodeConflict
	}
	for m[at] = content; path.Dir(at) != "/"; m[at] = folder {
		at = path.Dir(at)
	}
	return ""
}

func (m model) remove(at string, recursive bool) domain.Code {
	below := func(other string) bool { return strings.HasPrefix(other, at+"/") }
	if m[at] == "" {
		return domain.CodeNotFound
	}
	if !recursive && slices.ContainsFunc(slices.Collect(maps.Keys(m)), below) {
		return domain.CodeConflict
	}
	maps.DeleteFunc(m, func(other, _ string) bool { return other == at || below(other) })
	return ""
}

func TestTheTreeAgreesWithANaiveOne(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		random, want := mathrand.New(mathrand.NewPCG(1, 1)), model{}
		names := []string{"a", "a0", "a.", "A", "%", "_", "é", "10", "9"}
		for step := range 400 {
			at := ""
			for range 1 + random.IntN(3) {
				at += "/" + names[random.IntN(1+random.IntN(len(names)))]
			}
			switch kind := random.IntN(6); kind {
			case 0, 1:
				f.expect(f.write(at, fmt.Sprint(step)), want.put(at, fmt.Sprint(step)))
			case 2, 3:
				f.expect(f.Mkdir(t.Context(), project, at, "tester"), want.put(at, folder))
			default:
				f.expect(f.Delete(t.Context(), project, at, kind == 4), want.remove(at, kind == 4))
			}
			if step%50 != 49 {
				continue
			}
			if got := f.walk("/"); !maps.Equal(got, want) {
				t.Fatalf("after step %d:\n got %q\nwant %q", step, got, want)
			}
		}
	})
}

func TestMistakesChangeNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		ctx := t.Context()
		f.expect(f.db.SaveProject(ctx, domain.Project{Slug: "other"}, store.ProjectFile{Content: []byte("project: other")}, nil, time.Now()), "")
		f.expect(f.write("wiki/a.md", "text"), "")
		f.expect(f.write("/", "x"), domain.CodeConflict)
		f.expect(f.write("/wiki/../b", "x"), domain.CodeInvalid)
		f.expect(f.Delete(ctx, project, "/", true), domain.CodeInvalid)
		f.expect(f.Delete(ctx, "other", "/wiki", true), domain.CodeNotFound)
		f.expect(f.Mkdir(ctx, "unknown", "/wiki", "tester"), domain.CodeNotFound)
		_, _, err := f.Open(ctx, project, "/wiki")
		f.expect(err, domain.CodeConflict)
		_, _, err = f.Open(ctx, "other", "/wiki/a.md")
		f.expect(err, domain.CodeNotFound)
		_, err = f.List(ctx, project, "/wiki/a.md", "", 1)
		f.expect(err, domain.CodeConflict)
		_, err = f.List(ctx, project, "/", "?", 1)
		f.expect(err, domain.CodeInvalid)
		if _, err = f.Write(ctx, project, "/wiki/a.md", iotest.TimeoutReader(strings.NewReader("cut off")), "tester"); !errors.Is(err, iotest.ErrTimeout) {
			t.Errorf("got %v", err)
		}
		if got := f.walk("/"); !maps.Equal(got, model{"/wiki": folder, "/wiki/a.md": "text"}) {
			t.Errorf("the tree is %q", got)
		}
	})
}

func TestAFileIsDescribedAndHoldsNoSecret(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		secret := rand.Text()
		f.config.Redactor.Add(secret)
		f.expect(f.write("/"+secret, "x"), domain.CodeInvalid)
		for _, c := range []struct{ name, content, mimeType string }{
			{"a.MD", "# " + secret, "text/markdown"}, {"a.ts", "let a", "text/plain"}, {"a.json", "\x89PNG\r\n\x1a\n", "image/png"}, {"empty", "", "text/plain"},
		} {
			written, err := f.Write(t.Context(), project, c.name, strings.NewReader(c.content), "tester")
			f.expect(err, "")
			stored, err := f.Stat(t.Context(), project, c.name)
			if stored != written || stored.MimeType != c.mimeType || stored.Folder || stored.UpdatedBy != "tester" || stored.Redacted != strings.Contains(c.content, secret) {
				t.Errorf("wrote %+v, stored %+v (%v)", written, stored, err)
			}
		}
	})
}

func TestOnlyOneOfRacingConditionalWritesWins(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		absent := func(current files.File) error {
			if current.Path != "" {
				return os.ErrExist
			}
			return nil
		}
		var writers sync.WaitGroup
		var winners atomic.Int32
		for range 12 {
			writers.Go(func() {
				if _, err := f.WriteIf(t.Context(), project, "/new/lock", strings.NewReader("mine"), "tester", absent); err == nil {
					winners.Add(1)
				}
			})
		}
		if writers.Wait(); winners.Load() != 1 {
			t.Errorf("%d writers won", winners.Load())
		}
	})
}

func TestRacingChangesLeaveNoFileOutsideTheTree(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		for range 20 {
			var all sync.WaitGroup
			for _, change := range []func() error{
				func() error { return f.write("/a/b/c", "deep") },
				func() error { return f.write("/a/b", "in the way") },
				func() error { return f.Delete(t.Context(), project, "/a", true) },
			} {
				all.Go(func() {
					if code := codeOf(change()); code != "" && code != domain.CodeConflict && code != domain.CodeNotFound {
						t.Error(code)
					}
				})
			}
			all.Wait()
			reached := f.walk("/")
			for _, at := range []string{"/a/b", "/a/b/c"} {
				if _, err := f.Stat(t.Context(), project, at); (err == nil) != (reached[at] != "") {
					t.Fatalf("%s (%v) is outside %q", at, err, reached)
				}
			}
		}
	})
}
