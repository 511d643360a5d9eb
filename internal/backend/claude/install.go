package claude

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"agentos/internal/domain"
)

// Version is the release of Claude Code that AgentOS is tested with.
const Version = "2.1.358"

// Registry is where its npm packages are published.
const Registry = "https://registry.npmjs.org"

// packages holds the name and SHA-512 of the release's package for each processor.
var packages = map[string]struct{ name, sha512 string }{
	"amd64": {"claude-code-linux-x64", "hJzq7K+oWwLZAe6VlpCAvk2WE3ZQKybzSveBE3a+9VD5ICQHkoc+J5wu1aiabJuTafMImHES9i9CQYI6LfF1KA=="},
	"arm64": {"claude-code-linux-arm64", "Ygp6cwBQruDgABJMGuNqU9vzBke06TY2XnS6TWr+7LgQfiKSBwqrrTFmKCICdVQRZIw1+Z8OToxAMqvUq+caEg=="},
}

// Pinned returns where Install puts the harness.
func (b Backend) Pinned() string { return filepath.Join(b.Dir, "claude-code-"+Version, "claude") }

// Find returns the pinned harness if it is installed, or else the one on searchPath.
func (b Backend) Find(searchPath string) (string, error) {
	const next = "Install the tested release with: agentos harness install"
	candidates := []string{b.Pinned()}
	for _, dir := range filepath.SplitList(searchPath) {
		if filepath.IsAbs(dir) {
			candidates = append(candidates, filepath.Join(dir, "claude"))
		}
	}
	problem := domain.Problemf(domain.CodeNoHarness, "Claude Code is not installed").Then(next)
	for _, candidate := range candidates {
		file, err := os.Open(candidate)
		if err != nil {
			continue
		}
		magic := make([]byte, 4)
		_, _ = io.ReadFull(file, magic) // a shorter file is no program either
		_ = file.Close()
		if bytes.Equal(magic, []byte("\x7fELF")) {
			return candidate, nil
		}
		problem = domain.Problemf(domain.CodeNoHarness, "%s is a script, and a sandbox needs Claude Code's own Linux program", candidate).Then(next)
	}
	return "", problem
}

// Install downloads the pinned release from an npm registry, unless it is there, and checks its hash.
func (b Backend) Install(ctx context.Context, registry string) error {
	if _, err := os.Stat(b.Pinned()); err == nil {
		return nil
	}
	pkg, published := packages[runtime.GOARCH]
	if !published {
		return domain.Problemf(domain.CodeNoHarness, "Claude Code is not published for %s", runtime.GOARCH).Then("Use --backend command.")
	}
	url := fmt.Sprintf("%s/@anthropic-ai/%s/-/%s-%s.tgz", strings.TrimSuffix(registry, "/"), pkg.name, pkg.name, Version)
	if err := download(ctx, url, pkg.sha512, b.Pinned()); err != nil {
		return domain.Problemf(domain.CodeNoHarness, "cannot install Claude Code: %v", err).
			Then("Check the network, set NPM_CONFIG_REGISTRY to a mirror, or install Claude Code yourself and put it on your PATH.")
	}
	return nil
}

func download(ctx context.Context, url, wantHash, to string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the registry answered %s", response.Status)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(to), "download-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()

	hash := sha512.New()
	archive := io.TeeReader(response.Body, hash)
	if err := extract(archive, "package/claude", draft); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return err
	}
	if base64.StdEncoding.EncodeToString(hash.Sum(nil)) != wantHash {
		return errors.New("the package does not have the expected hash")
	}
	if err := errors.Join(draft.Chmod(0o755), draft.Sync()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), to)
}

func extract(archive io.Reader, name string, to io.Writer) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err != nil {
			return fmt.Errorf("look for %s: %w", name, err)
		}
		if header.Name == name {
			_, err := io.Copy(to, files)
			return err
		}
	}
}
