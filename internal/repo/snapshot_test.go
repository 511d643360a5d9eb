package repo_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentos/internal/repo"
	"agentos/internal/repo/repotest"
)

func TestASnapshotCarriesAShallowHistoryWithItsTagsAndNothingElse(t *testing.T) {
	whole, mirrors := repotest.New(t, repotest.Files{"a": "1"}), repo.NewMirrors(t.TempDir())
	whole.Commit(repotest.Files{"a": "2"})
	whole.Git("tag", "--annotate", "--message", "One", "v1")
	shallow := repotest.At(t, t.TempDir())
	shallow.Git("clone", "--quiet", "--depth=1", "file://"+whole.Dir, ".")
	commit, later := shallow.Head(), shallow.Commit(repotest.Files{"a": "3"})
	checkout, err := mirrors.Import(t.Context(), repo.Origin{Source: shallow.Dir})
	if err != nil {
		t.Fatal(err)
	}
	var pack bytes.Buffer
	snapshot, err := mirrors.Get(checkout.Repo.ID).Snapshot(t.Context(), []string{commit}, &pack)
	if err != nil {
		t.Fatal(err)
	}
	restore := func(s repo.Snapshot) (repo.Mirror, error) {
		mirror := repo.NewMirrors(t.TempDir()).Get("copy")
		return mirror, mirror.Restore(t.Context(), s, bytes.NewReader(pack.Bytes()))
	}
	restored, err := restore(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	if tags, err := restored.Tags(t.Context(), commit); !strings.Contains(tags, "refs/tags/v1") {
		t.Errorf("the tags are %q, %v", tags, err)
	}
	for name, faulty := range map[string]repo.Snapshot{
		"no commit":           {Shallow: snapshot.Shallow},
		"a later commit":      {Commits: []string{later}, Shallow: snapshot.Shallow},
		"a missing history":   {Commits: snapshot.Commits},
		"an option":           {Commits: []string{"--all"}, Shallow: snapshot.Shallow},
		"a tag that climbs":   {Commits: snapshot.Commits, Shallow: snapshot.Shallow, Tags: map[string]string{"../../x": commit}},
		"a tag that commands": {Commits: snapshot.Commits, Shallow: snapshot.Shallow, Tags: map[string]string{"x\x00" + commit + "\x00create refs/y": commit}},
	} {
		if _, err := restore(faulty); err == nil {
			t.Errorf("a snapshot with %s is restored", name)
		}
	}
}

// slowReader takes a minute over each write.
type slowReader struct{ got bytes.Buffer }

func (r *slowReader) Write(p []byte) (int, error) {
	time.Sleep(time.Minute)
	return r.got.Write(p)
}

func TestADumpWaitsForAReaderThatIsSlowerThanGit(t *testing.T) {
	mirrors := repo.NewMirrors(t.TempDir())
	checkout, err := mirrors.Import(t.Context(), repo.Origin{Source: repotest.New(t, repotest.Files{"a": "1"}).Dir})
	if err != nil {
		t.Fatal(err)
	}
	var reader slowReader
	synctest.Test(t, func(t *testing.T) {
		if _, err := mirrors.Get(checkout.Repo.ID).Dump(t.Context(), &reader); err != nil {
			t.Fatal(err)
		}
	})
	if err := repo.NewMirrors(t.TempDir()).Get("copy").Load(t.Context(), &reader.got); err != nil {
		t.Error(err)
	}
}
