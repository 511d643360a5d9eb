package e2e

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/repo/repotest"
	"agentos/internal/store/storetest"
)

// eventually is for what no server signals.
func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	for !holds() {
		select {
		case <-w.ctx.Done():
			w.t.Fatalf("it never came about that %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// serveOn serves until the test ends, and returns the address.
func (w *world) serveOn(listener net.Listener, handler http.Handler) string {
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	w.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// clustered gives the world the variables of a new cluster, whose bucket is served on the listener.
func (w *world) clustered(s3 net.Listener) *world {
	objects := s3mem.New()
	w.must(objects.CreateBucket("work"))
	maps.Copy(w.env, map[string]string{
		"AGENTOS_DATABASE_URL": storetest.Postgres(w.t), "AGENTOS_CLUSTER_KEY": rand.Text() + rand.Text(),
		"AGENTOS_BLOBS_URL": "s3://work?region=auto&endpoint=" + w.serveOn(s3, gofakes3.New(objects).Server()), "AWS_ACCESS_KEY_ID": rand.Text(), "AWS_SECRET_ACCESS_KEY": rand.Text(),
	})
	return w
}

func (w *world) query(driver, address, query string) (answer string) {
	w.t.Helper()
	db, err := sql.Open(driver, address)
	w.must(err)
	defer db.Close()
	w.must(db.QueryRowContext(w.ctx, query).Scan(&answer))
	return answer
}

func TestAnyNodeServesWhatAnotherDid(t *testing.T) {
	first, value := newWorld(t, broken), rand.Text()
	first.clustered(first.loopback()).configure("dailyBudget: 7\n")
	first.repo.Git("tag", "--annotate", "--message", "One", "v1")
	first.serve()
	second := first.elsewhere()
	second.serve()
	dailyBudget := func(w *world) domain.Money { return get[api.Budgets](w, "/settings/budgets").Daily }
	expect(t, "the first node's settings", dailyBudget(second), 7*domain.Dollar)
	second.agentos(0, "settings", "set", "dailyBudget", "8")
	first.until("it has the new settings", func() bool { return dailyBudget(first) == 8*domain.Dollar })
	second.agentos(0, "settings", "set", "targets.bubblewrap.disabled", "true")

	// Only the second node can run anything, and only the first is sent the commits and the secret.
	second.worker("box")
	first.keepSecret("word", value)
	laptop := first.laptop()
	laptop.declare(`agents: {builder: {environment: {secrets: {WORD: word}}}}`)
	goal := laptop.run(4, `echo "it is $WORD, ${#WORD} long, at $(git describe)"; `+fix)
	second.agentos(0, "inbox", "answer", goal.Question.ID, "accept") // a secret raises its risk
	expect(t, "status", first.rest(goal).Status, domain.Completed)
	for _, node := range []*world{first, second} {
		expectText(t, node.agentos(0, "logs", goal.ID).stdout, fmt.Sprintf("it is [redacted], %d long, at v1", len(value)))
		expectText(t, node.agentos(0, "diff", goal.ID).stdout, "+42")
		node.expectNotStored(value)
	}
	expect(t, "the node that ran it", agentAttempts(first, goal)[0].Node, second.read(second.home.Path("node")))
	laptop.agentos(0, "checkout", goal.ID)
	file, _ := first.export(goal)
	_, keyFile := second.export(goal)
	laptop.verify(0, file, "--key", keyFile)
	stored := first.query("pgx", first.env["AGENTOS_DATABASE_URL"], "SELECT string_agg(encode(content, 'escape'), '') FROM shared_files")
	expect(t, "the database shows a key", strings.Contains(stored, "SECRET-KEY") || strings.Contains(stored, "PRIVATE KEY"), false)

	stranger := first.machine("stranger")
	maps.Copy(stranger.env, first.env)
	stranger.env["AGENTOS_HOME"] = string(stranger.home)
	for key, refusal := range map[string]string{"": "the database is a cluster's", "short": "fewer than 32", rand.Text() + rand.Text(): "is not this cluster's"} {
		stranger.env["AGENTOS_CLUSTER_KEY"] = key
		expectText(t, stranger.agentos(1, "serve").stderr, refusal)
	}
}

func TestAHomeMovesToAClusterWithAllThatItHad(t *testing.T) {
	w, value := newWorld(t, with(broken, repotest.Files{"empty": ""})), rand.Text()
	w.configure("dailyBudget: 7\n")
	w.keepSecret("word", value)
	done := w.run(0, fix)
	task, _ := w.pausedHalfway("environment: {secrets: {WORD: word}}", "", "true")
	w.upload("/notes", "kept")
	logs, signer := w.agentos(0, "logs", done.ID).stdout, w.agentos(0, "proof", "key").stdout
	w.clustered(w.loopback())
	database := w.env["AGENTOS_DATABASE_URL"]
	expectText(t, w.agentos(1, "move").stderr, "a server is running")
	w.agentos(0, "stop")
	expectText(t, w.agentos(1, "serve").stderr, "agentos move")

	used := w.elsewhere()
	used.env["AGENTOS_DATABASE_URL"], used.env["AGENTOS_CLUSTER_KEY"] = storetest.Postgres(t), ""
	used.serve().end(syscall.SIGTERM)
	w.env["AGENTOS_DATABASE_URL"] = used.env["AGENTOS_DATABASE_URL"]
	expectText(t, w.agentos(1, "move").stderr, "is in use")
	w.env["AGENTOS_DATABASE_URL"] = database

	expectText(t, w.agentos(0, "move").stdout, "Copied", "Shared")
	expectText(t, w.agentos(0, "move").stdout, "already")
	old := w.home.Path("agentos.db.moved")
	for table := range strings.FieldsSeq(w.query("pgx", database, "SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public' AND tablename !~ '^shared_'")) {
		expect(t, "rows of "+table, w.query("pgx", database, "SELECT count(*) FROM "+table), w.query("sqlite", old, "SELECT count(*) FROM "+table))
	}
	forgetful := w.machine("forgetful")
	forgetful.env["AGENTOS_HOME"] = string(w.home)
	expectText(t, forgetful.agentos(1, "serve").stderr, "has moved to PostgreSQL")

	// A node that has none of the old home's files.
	w.must(os.Rename(string(w.home), string(w.home)+" before"))
	w.serve()
	expect(t, "the log", w.agentos(0, "logs", done.ID).stdout, logs)
	expect(t, "the signing key", w.agentos(0, "proof", "key").stdout, signer)
	expect(t, "a file", w.agentos(0, "files", "get", "/notes", "--project", "acme").stdout, "kept")
	expect(t, "the settings", get[api.Budgets](w, "/settings/budgets").Daily, 7*domain.Dollar)
	file, keyFile := w.export(done)
	w.verify(0, file, "--key", keyFile)
	w.expectResumed(task, "same")
}
