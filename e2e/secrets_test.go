package e2e

import (
	"bytes"
	"crypto/rand"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/api"
	"agentos/internal/domain"
	"agentos/internal/secret"
	"agentos/internal/store"
)

// feeding is agentos with input on stdin.
func (w *world) feeding(input string, status int, args ...string) output {
	w.t.Helper()
	command := w.command(args...)
	var stdout, stderr bytes.Buffer
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	_ = command.Run() // the status says it
	out := output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
	if out.status != status {
		w.t.Fatalf("agentos %q: want exit status %d, got %s", args, status, out)
	}
	return out
}

// exchange makes an operator's request with headers given as name, value, and demands the status.
func (w *world) exchange(status int, method, path, body string, headers ...string) (http.Header, string) {
	w.t.Helper()
	server := w.server()
	request, err := http.NewRequestWithContext(w.ctx, method, server.URL+api.Prefix+path, strings.NewReader(body))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+server.Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if w.must(err); response.StatusCode != status {
		w.t.Fatalf("%s %s: want %d, got %s: %s", method, path, status, response.Status, answer)
	}
	return response.Header, string(answer)
}

// expectNotStored looks for texts in every file of the home.
func (w *world) expectNotStored(texts ...string) {
	w.t.Helper()
	w.must(filepath.WalkDir(string(w.home), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(file) // it may be gone by now
			for _, text := range texts {
				if bytes.Contains(content, []byte(text)) {
					w.t.Errorf("%s holds %s", file, text)
				}
			}
		}
		return nil
	}))
}

func TestSecretsStayRedactedAcrossRotationAndACrash(t *testing.T) {
	w := newWorld(t, broken)
	first, second, inEnv, inFile := rand.Text(), rand.Text(), rand.Text(), rand.Text()
	w.env["MADE_UP"] = inEnv
	w.must(os.WriteFile(filepath.Join(w.repo.Dir, "token.txt"), []byte(inFile+"\n"), 0o600))
	w.feeding(first+"\n", 0, "secret", "set", "a", "--purpose", "repo", "--project", "not-pushed")
	expectText(t, w.feeding(second, 0, "secret", "set", "a", "--project", "not-pushed").stdout, "version 2")
	w.agentos(0, "secret", "set", "b", "--from-env", "MADE_UP")
	w.agentos(0, "secret", "set", "c", "--from-file", "token.txt")
	stored := func(values ...string) string {
		w.feeding(strings.Join(values, " "), 0, "files", "put", "-", "/dump")
		return w.agentos(0, "files", "get", "/dump").stdout
	}
	expect(t, "an old value", stored(first), "[redacted]")
	w.kill()
	expect(t, "values after a restart", stored(second, inEnv, inFile), "[redacted] [redacted] [redacted]")

	listed := parse[store.Page[secret.Ref]](w, w.agentos(0, "secret", "list", "--json").stdout).Items
	if len(listed) != 2 || listed[0].ProviderRef != "env:MADE_UP" {
		t.Errorf("listed %+v", listed)
	}
	expectText(t, w.agentos(0, "secret", "list", "--project", "not-pushed").stdout, "encrypted", "repo")
	w.expectNotStored(first, second, inEnv, inFile)
	expectText(t, w.agentos(1, "secret", "delete", "a").stderr, `no secret "a"`)
	w.agentos(0, "secret", "delete", "a", "--project", "not-pushed")
}

func TestSecretsAreWriteOnly(t *testing.T) {
	w, value := newWorld(t, broken), rand.Text()
	const path = "/projects/default/secrets/a"
	said := []string{
		w.feeding("short\n", 2, "secret", "set", "a").stderr,
		w.feeding(value+"\xff", 2, "secret", "set", "a").stderr,
		w.feeding(value, 2, "secret", "set", "oauth.a").stderr,
		w.agentos(2, "secret", "set", "a", value).stderr,
		w.agentos(2, "secret", "set", "a="+value).stderr,
		w.agentos(2, "secret", "set", "a", "--from-env", "A", "--from-file", "b").stderr,
		w.agentos(1, "secret", "set", "a", "--from-env", value).stderr,
	}
	expectText(t, strings.Join(said, ""), "too short to redact", "base64", "OAuth", "shell history", "only one", "no such variable")
	good := `{"value":"` + value + `"}`
	for body, status := range map[string]int{good: http.StatusOK, good[:len(good)-1]: http.StatusBadRequest, `{"valu":"` + value + `"}`: http.StatusUnprocessableEntity} {
		_, answer := w.exchange(status, http.MethodPut, path, body, "Idempotency-Key", "k")
		said = append(said, answer)
	}
	w.exchange(http.StatusNotFound, http.MethodGet, path, "")
	if all := strings.Join(said, "\n"); strings.Contains(all, value) {
		t.Errorf("the value is in:\n%s", all)
	}
	w.expectNotStored(value, domain.Hash(http.MethodPut, api.Prefix+path, good))

	w.exchange(http.StatusOK, http.MethodDelete, path, "", "Idempotency-Key", "d")
	w.exchange(http.StatusOK, http.MethodDelete, path, "", "Idempotency-Key", "d")
	w.exchange(http.StatusNotFound, http.MethodDelete, path, "")
}
