package blob_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/redact"
)

// place is somewhere to keep blobs.
type place struct {
	address, dir string
	redactor     *redact.Redactor
	damage       func(hash string, content []byte) error
}

func onDisk(t *testing.T) place {
	dir := t.TempDir()
	return place{dir: dir, redactor: redact.New(), damage: func(hash string, content []byte) error {
		return os.WriteFile(filepath.Join(dir, hash), content, 0o600)
	}}
}

// inBucket also replaces whatever AWS settings the process has.
func inBucket(t *testing.T) place {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	keyID, objects := rand.Text(), s3mem.New()
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_ACCESS_KEY_ID", keyID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", rand.Text())
	must(t, objects.CreateBucket("work"))
	s3 := gofakes3.New(objects).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "Credential="+keyID+"/") {
			http.Error(w, "<Error><Code>InvalidAccessKeyId</Code><Message>No such key.</Message></Error>", http.StatusForbidden)
			return
		}
		s3.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	p := onDisk(t)
	p.address = "s3://work/some/prefix/?region=auto&endpoint=" + server.URL
	p.damage = func(hash string, content []byte) error {
		_, err := objects.PutObject("work", "some/prefix/"+hash, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, bytes.NewReader(content), int64(len(content)), nil)
		return err
	}
	return p
}

func (p place) open(t *testing.T) *blob.Store {
	t.Helper()
	s, err := blob.OpenURL(t.Context(), p.address, p.dir, p.redactor)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(s *blob.Store, hash string) ([]byte, error) {
	content, err := s.Open(hash)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func TestConformance(t *testing.T) {
	for kind, newPlace := range map[string]func(*testing.T) place{"disk": onDisk, "S3": inBucket} {
		for name, test := range map[string]func(*testing.T, place){
			"keeps content under its hash": keepsContent, "redacts": redacts, "keeps nothing of a failed write": keepsNothingPartial, "notices damage": noticesDamage,
			"expires only what is old": expiresOnlyWhatIsOld,
		} {
			t.Run(kind+" "+name, func(t *testing.T) { test(t, newPlace(t)) })
		}
	}
}

func keepsContent(t *testing.T, p place) {
	s := p.open(t)
	contents := [][]byte{{}, {0}, bytes.Repeat([]byte("\x00\xffmore\r\n"), 1<<17)}
	var writers sync.WaitGroup
	for i := range 3 * len(contents) {
		writers.Go(func() {
			content := contents[i%len(contents)]
			if ref, err := s.Put(content); err != nil || ref != (blob.Ref{Hash: hashOf(content), Size: int64(len(content))}) {
				t.Errorf("%d bytes are stored as %+v (%v)", len(content), ref, err)
			}
		})
	}
	writers.Wait()
	for _, want := range contents {
		if got, err := read(p.open(t), hashOf(want)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("read %d bytes of %d (%v)", len(got), len(want), err)
		}
	}
	if _, err := s.Open("../drafts"); err == nil {
		t.Error("a path passes for a hash")
	}
}

func redacts(t *testing.T, p place) {
	s, secret := p.open(t), rand.Text()
	p.redactor.Add(secret)
	ref, err := s.Put([]byte("key " + secret))
	must(t, err)
	if got, err := read(s, ref.Hash); string(got) != "key [redacted]" || !ref.Redacted || ref.Size != int64(len(got)) || err != nil {
		t.Errorf("%+v holds %q (%v)", ref, got, err)
	}
}

func keepsNothingPartial(t *testing.T, p place) {
	drafts := filepath.Join(p.dir, "drafts")
	must(t, os.Mkdir(drafts, 0o700))
	must(t, os.WriteFile(filepath.Join(drafts, "left by a crash"), nil, 0o600))
	s := p.open(t)
	_, err := s.Write(func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrClosedPipe
	})
	if left, _ := os.ReadDir(drafts); !errors.Is(err, io.ErrClosedPipe) || len(left) > 0 {
		t.Errorf("got %v, and the drafts %v", err, left)
	}
	if _, err := s.Open(hashOf([]byte("half"))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func noticesDamage(t *testing.T, p place) {
	s, content := p.open(t), []byte("the right content")
	for _, damaged := range []string{"the wrong content", "the right", "", "the right content and more"} {
		ref, err := s.Put(content)
		must(t, err)
		if _, err := read(s, ref.Hash); err != nil {
			t.Errorf("storing it again did not mend it: %v", err)
		}
		must(t, p.damage(ref.Hash, []byte(damaged)))
		if got, err := read(s, ref.Hash); !errors.Is(err, blob.ErrCorrupt) || len(got) >= len(content) {
			t.Errorf("%q read as %q (%v)", damaged, got, err)
		}
	}
}

func TestBlobsFromBeforeTheBucketStayReadable(t *testing.T) {
	p := inBucket(t)
	local := place{dir: p.dir, redactor: p.redactor}.open(t)
	old, err := local.Put([]byte("old"))
	must(t, err)
	s := p.open(t)
	if got, err := read(s, old.Hash); string(got) != "old" || err != nil {
		t.Errorf("read %q (%v)", got, err)
	}
	added, err := s.Put([]byte("new"))
	must(t, err)
	if _, err := local.Open(added.Hash); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a new blob is on the disk (%v)", err)
	}
}

func TestCredentialsFromAFileAreUsedAndRedacted(t *testing.T) {
	p, keyID, key := inBucket(t), os.Getenv("AWS_ACCESS_KEY_ID"), rand.Text()
	must(t, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), fmt.Appendf(nil, "[work]\naws_access_key_id=%s\naws_secret_access_key=%s\n", keyID, key), 0o600))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_PROFILE", "work")
	p.open(t)
	if got := p.redactor.String(key); got != redact.Marker {
		t.Errorf("the redactor leaves %q", got)
	}
}

func TestWrongSettingsStopTheStart(t *testing.T) {
	p, password := inBucket(t), rand.Text()
	refused := func(address, want string) {
		t.Helper()
		_, err := blob.OpenURL(t.Context(), address, p.dir, p.redactor)
		var problem *domain.Problem
		if !errors.As(err, &problem) || !strings.Contains(problem.Message+problem.Next, want) || strings.Contains(problem.Message, password) {
			t.Errorf("%s: got %#v, want %q", address, err, want)
		}
	}
	refused("gs://work", "not an s3:// address")
	refused("s3://work?secretKey="+password, "only the options")
	refused("s3://user:"+password+"@work", "must not hold credentials")
	refused(p.address+"/work", "without a path")
	refused(strings.Replace(p.address, "work", "other", 1), "Create the bucket")
	t.Setenv("AWS_ACCESS_KEY_ID", password)
	refused(p.address, "Check AWS_ACCESS_KEY_ID")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	refused(p.address, "missing or incomplete")
}

func expiresOnlyWhatIsOld(t *testing.T, p place) {
	s := p.open(t)
	ref, err := s.Put([]byte("content"))
	must(t, err)
	for _, step := range []struct {
		since         time.Duration
		removed, left bool
	}{{-time.Hour, false, true}, {time.Hour, true, false}, {time.Hour, false, false}} {
		removed, err := s.Expire(t.Context(), ref.Hash, time.Now().Add(step.since))
		must(t, err)
		if _, err := read(s, ref.Hash); removed != step.removed || (err == nil) != step.left {
			t.Errorf("%+v: removed is %t, and a read gives %v", step, removed, err)
		}
	}
}
