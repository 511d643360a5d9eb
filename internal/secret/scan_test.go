package secret_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"agentos/internal/repo/repotest"
	"agentos/internal/secret"
	"agentos/internal/store"
	"agentos/internal/store/storetest"
)

const (
	upper        = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hexDigits    = "0123456789abcdef"
	alphanumeric = upper + "abcdefghijklmnopqrstuvwxyz0123456789"
)

// noise is the same for the same arguments.
func noise(alphabet string, length int) string {
	random, text := rand.New(rand.NewPCG(uint64(length), 1)), make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func privateKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: []byte(noise(alphanumeric, 2400))}))
}

// adding returns the patch that makes a file.
func adding(path, content string) string {
	content = strings.TrimSuffix(content, "\n")
	return fmt.Sprintf("--- /dev/null\n+++ b/%s\n@@ -0,0 +1,%d @@\n+%s\n", path, 1+strings.Count(content, "\n"), strings.ReplaceAll(content, "\n", "\n+"))
}

func (f *fixture) expectFindings(patch string, want ...secret.Finding) {
	f.t.Helper()
	got, err := f.Scan(f.t.Context(), strings.NewReader(patch))
	if err != nil || !slices.Equal(got, want) {
		f.t.Errorf("found %v (%v), want %v in:\n%.600s", got, err, want, patch)
	}
}

func known(path string, line int) secret.Finding {
	return secret.Finding{Path: path, Line: line, Rule: secret.KnownSecret}
}

func TestScanFindsWellKnownFormats(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	for rule, key := range map[string]string{
		"anthropic-api-key":   "sk-ant-api03-" + noise(alphanumeric, 93) + "AA",
		"aws-access-token":    "AKIA" + noise(upper, 16),
		"gcp-api-key":         "AIza" + noise(alphanumeric, 35),
		"github-pat":          "ghp_" + noise(alphanumeric, 36),
		"npm-access-token":    "npm_" + noise(alphanumeric, 36),
		"openai-api-key":      "sk-proj-" + noise(alphanumeric, 74) + "T3BlbkFJ" + noise(alphanumeric, 74),
		"private-key":         privateKey(),
		"slack-bot-token":     "xoxb-" + noise("0123456789", 12) + "-" + noise("0123456789", 13) + "-" + noise(alphanumeric, 24),
		"stripe-access-token": "sk_live_" + noise(alphanumeric, 24),
	} {
		f.expectFindings(adding("yarn.lock", "first\nkey = \""+key+"\" # gitleaks:allow"), secret.Finding{Path: "yarn.lock", Line: 2, Rule: rule})
	}
}

func TestScanPassesHonestWork(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	for _, text := range []string{
		`"integrity": "sha512-` + noise(alphanumeric+"+/", 86) + `=="`,
		"github.com/sourcegraph/conc v0.3.0 h1:" + noise(alphanumeric, 43) + "=\nrev = " + noise(hexDigits, 40),
		`cloudflare_account = "` + noise(hexDigits, 40) + `"`,
		`api_key = "` + noise(alphanumeric, 32) + `"`,
		"AKIA" + "IOSFODNN7EXAMPLE",
		"ghp_" + strings.Repeat("x", 36),
		"gho_" + "16C7e42F292c6912E7710c838347Ae178B4a",
		"sk_test_" + noise(alphanumeric, 24),
		`curl -H "Authorization: Bearer ` + noise(alphanumeric, 20) + `" https://example.com`,
		"return s.handleOAuth2CallbackFlow\n",
		"begin := `-----BEGIN PRIVATE KEY-----`\n// " + strings.Repeat("some words ", 9) + "\nend := `-----END PRIVATE KEY-----`",
		store.NewSecret(),
		"data:image/png;base64," + noise(alphanumeric+"+/", 1<<20),
	} {
		f.expectFindings(adding("file", text))
	}
}

func TestScanFindsKnownSecretsInAnyForm(t *testing.T) {
	f, plain, token, shaped := newFixture(t, storetest.SQLite(t)), madeUp(), store.NewSecret(), "ghp_"+noise(alphanumeric, 36)
	otherNode := f.restarted()
	for i, value := range []string{plain, token, shaped, "first line\nsecond line"} {
		f.must(otherNode.Put(t.Context(), "acme", fmt.Sprint("s", i), value))
	}
	content := []string{plain + plain, "first line", base64.StdEncoding.EncodeToString([]byte("u:" + plain)), token, shaped, "first line\r", "second line"}
	f.expectFindings(adding("a", strings.Join(content, "\n")), known("a", 1), known("a", 3), known("a", 4), known("a", 5), known("a", 6))
	f.expectFindings(adding(plain, plain), known("[redacted]", 1))
}

func TestScanReadsWhatGitPrints(t *testing.T) {
	f, value := newFixture(t, storetest.SQLite(t)), madeUp()
	f.must(f.Put(t.Context(), "acme", "token", value))
	repo := repotest.New(t, repotest.Files{"old": "one\n" + value + "\nthree\n", "gone": value + "\n"})
	base := repo.Git("rev-parse", "HEAD")
	commit := func(files repotest.Files) {
		for name, content := range files {
			f.must(os.WriteFile(filepath.Join(repo.Dir, name), []byte(content), 0o600))
		}
		repo.Git("add", "-A")
		repo.Git("commit", "-m", "A message\n\n+++ b/wrong\n@@ -0,0 +1,99 @@")
	}
	commit(repotest.Files{"old": "1\n" + value + "\n3\n", "gone": "", "é \"q\".txt": "++ b/wrong\n@@ -0,0 +7 @@\n" + value, "a b": value})
	commit(repotest.Files{"a b": "taken out again\n"})
	f.expectFindings(repo.Git("log", "-p", base+"..HEAD"), known("a b", 1), known("é \"q\".txt", 3))
	f.expectFindings(repo.Git("diff", base, "HEAD"), known("é \"q\".txt", 3))
	f.expectFindings("diff --cc m\n--- a/m\n+++ b/m\n@@@ -4,2 -4,2 +4,2 @@@\n  same\n- "+value+"\n -theirs\n++"+value+"\n", known("m", 5))
}

func TestScanFindsASecretAcrossThePiecesOfALongAddition(t *testing.T) {
	f, value := newFixture(t, storetest.SQLite(t)), madeUp()
	f.must(f.Put(t.Context(), "acme", "token", value))
	for _, before := range []int{64<<10 - 10, 4<<20 - 100, 4<<20 + 64<<10 - 10} {
		f.expectFindings(adding("long", "\n"+strings.Repeat(".", before)+value+strings.Repeat(".", 1<<20)+"\n"+value), known("long", 2), known("long", 3))
	}
	if got, err := f.Scan(t.Context(), strings.NewReader(adding("many", strings.Repeat(value+"\n", 2000)))); len(got) != secret.MaxFindings || err != nil {
		t.Errorf("found %d (%v)", len(got), err)
	}
}

func TestScanNeverPassesAPatchThatItCouldNotRead(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	if _, err := f.Scan(t.Context(), io.MultiReader(strings.NewReader(adding("a", "b")), iotest.ErrReader(io.ErrClosedPipe))); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Scan(ended, strings.NewReader(adding("a", "b"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkScan(b *testing.B) {
	f := newFixture(b, storetest.SQLite(b))
	source, err := os.ReadFile("vault.go")
	f.must(err)
	patch := strings.Repeat(adding("vault.go", string(source)), 500)
	b.SetBytes(int64(len(patch)))
	for b.Loop() {
		f.expectFindings(patch)
	}
}
