package e2e

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"agentos/internal/files"
	"agentos/internal/store"
)

func TestFilesFromTheCommandLine(t *testing.T) {
	w := newWorld(t, broken)
	large, saved := strings.Repeat("\x00\xff\r\n", 2<<20), filepath.Join(w.root, "saved")
	const odd = "/wiki/50% a+b&c=é?#.bin"
	w.agentos(0, "files", "put", "answer.txt", "wiki/")
	w.agentos(0, "files", "mkdir", "/wiki/old/2026")
	file := parse[files.File](w, w.feeding(large, 0, "files", "put", "-", odd, "--json").stdout)
	expect(t, "path", file.Path, odd)
	expect(t, "content", w.agentos(0, "files", "get", "/wiki/answer.txt").stdout, "41\n")
	w.agentos(0, "files", "get", odd, "-o", saved)
	expect(t, "saved whole", w.read(saved) == large, true)
	expectText(t, w.agentos(0, "files", "ls", "/wiki").stdout, "8.0 MiB", "answer.txt", "old/", "the operator")
	expectText(t, w.agentos(0, "files", "ls", "/wiki/answer.txt").stdout, "3 B")
	expectText(t, w.feeding(store.NewSecret(), 0, "files", "put", "-", "/wiki/token").stderr, "differs from yours")

	expectText(t, w.agentos(2, "files", "get", "/wiki/../wiki/answer.txt").stderr, `".."`)
	expectText(t, w.agentos(2, "files", "put", "missing.txt", "/a").stderr, "no such file")
	expectText(t, w.feeding(large, 1, "files", "put", "-", "/wiki/answer.txt/a").stderr, "is a file")
	expectText(t, w.agentos(1, "files", "ls", "--project", "unknown").stderr, "no project")
	expectText(t, w.agentos(1, "files", "rm", "/wiki").stderr, "not empty")

	w.must(os.WriteFile(filepath.Join(w.home.Path("blobs"), file.Hash), []byte("!"+large[1:]), 0o600))
	w.agentos(1, "files", "get", odd, "-o", saved)
	expect(t, "kept after a damaged download", w.read(saved) == large, true)

	w.agentos(0, "files", "rm", "-r", "/wiki")
	expect(t, "the root", w.agentos(0, "files", "ls", "--json").stdout, `{"items":[],"next":""}`+"\n")
}

func TestFilesAreServedInertAndChangedOnCondition(t *testing.T) {
	w := newWorld(t, broken)
	w.agentos(0, "files", "ls")
	const path, page = "/projects/default/files/content?path=/page.html", "<html><script>alert(1)</script>"
	w.exchange(http.StatusPreconditionFailed, http.MethodPut, path, page, "If-Match", "*")
	w.exchange(http.StatusOK, http.MethodPut, path, page, "If-None-Match", "*", "Content-Type", "text/html")
	w.exchange(http.StatusPreconditionFailed, http.MethodPut, path, page, "If-None-Match", "*")
	header, content := w.exchange(http.StatusOK, http.MethodGet, path, "")
	expect(t, "content", content, page)
	expect(t, "type", header.Get("Content-Type"), "application/octet-stream")
	expect(t, "disposition", header.Get("Content-Disposition"), "attachment; filename=page.html")

	read := header.Get("ETag")
	w.exchange(http.StatusOK, http.MethodPut, path, `{"not": json`, "If-Match", read, "Content-Type", "application/json")
	w.exchange(http.StatusPreconditionFailed, http.MethodPut, path, "stale", "If-Match", read)
	w.exchange(http.StatusPreconditionFailed, http.MethodDelete, path, "", "If-Match", read)

	w.exchange(http.StatusOK, http.MethodDelete, path, "", "Idempotency-Key", "k")
	w.exchange(http.StatusOK, http.MethodPut, path, "")
	w.exchange(http.StatusOK, http.MethodDelete, path, "", "Idempotency-Key", "k")
	w.exchange(http.StatusConflict, http.MethodDelete, path+"x", "", "Idempotency-Key", "k")
	w.exchange(http.StatusOK, http.MethodGet, path, "")
}

func TestFilesInABucket(t *testing.T) {
	w, objects := newWorld(t, broken), s3mem.New()
	s3 := httptest.NewServer(gofakes3.New(objects).Server())
	t.Cleanup(s3.Close)
	w.env["AGENTOS_BLOBS_URL"], w.env["AWS_ACCESS_KEY_ID"], w.env["AWS_SECRET_ACCESS_KEY"] = "s3://work/p?region=auto&endpoint="+s3.URL, rand.Text(), rand.Text()
	expectText(t, w.agentos(1, "files", "ls").stderr, "Create the bucket")

	w.must(objects.CreateBucket("work"))
	file := parse[files.File](w, w.feeding("key "+w.env["AWS_SECRET_ACCESS_KEY"], 0, "files", "put", "-", "/a", "--json").stdout)
	_, err := objects.HeadObject("work", "p/"+file.Hash)
	w.must(err)
	w.kill()
	expect(t, "content", w.agentos(0, "files", "get", "/a").stdout, "key [redacted]")
}
