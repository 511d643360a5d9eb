package harness

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agentos/internal/domain"

	"github.com/andybalholm/brotli"
)

// maxProgram bounds what is unpacked before its hash is known.
const maxProgram = 1 << 30

// Registry returns the npm registry that this process is to use.
func Registry() string {
	return cmp.Or(os.Getenv("NPM_CONFIG_REGISTRY"), os.Getenv("npm_config_registry"), "https://registry.npmjs.org")
}

// Install downloads the release from an npm registry, unless it is there, and checks its hashes.
func (h Harness) Install(ctx context.Context, registry string) error {
	if _, err := h.Files(h.Pinned()); err == nil {
		return nil
	}
	packages := h.Packages[runtime.GOARCH]
	if len(packages) == 0 {
		return domain.Problemf(domain.CodeNoHarness, "AgentOS knows no release of %s for %s", h.Title, runtime.GOARCH).Then("Install it yourself and put it on your PATH.")
	}
	for _, p := range packages {
		if err := p.install(ctx, registry, filepath.Dir(h.Pinned())); err != nil {
			return domain.Problemf(domain.CodeNoHarness, "cannot install %s: %v", h.Title, err).
				Then("Check the network, set NPM_CONFIG_REGISTRY to a mirror, or install %s yourself and put it on your PATH.", h.Title)
		}
	}
	return nil
}

func (p Package) install(ctx context.Context, registry, dir string) error {
	url := fmt.Sprintf("%s/%s/-/%s-%s.tgz", strings.TrimSuffix(registry, "/"), p.Name, path.Base(p.Name), p.Version)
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
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(dir, "download-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)

	hash := sha512.New()
	archive := io.TeeReader(response.Body, hash)
	names, err := p.extract(archive, draft)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return err
	}
	if base64.StdEncoding.EncodeToString(hash.Sum(nil)) != p.SHA512 {
		return errors.New("the package does not have the expected hash")
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(draft, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// extract writes the package's Files to dir, and returns their names there.
func (p Package) extract(archive io.Reader, dir string) (names []string, _ error) {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); len(names) < len(p.Files); {
		header, err := files.Next()
		if err != nil {
			return nil, fmt.Errorf("look for %s: %w", strings.Join(p.Files, ", "), err)
		}
		if !slices.Contains(p.Files, strings.TrimPrefix(header.Name, "package/")) {
			continue
		}
		content := io.Reader(files)
		name, packed := strings.CutSuffix(path.Base(header.Name), ".br")
		if packed {
			content = brotli.NewReader(files)
		}
		if err := writeProgram(filepath.Join(dir, name), content); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

func writeProgram(to string, content io.Reader) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(content, maxProgram))
	return errors.Join(err, file.Chmod(0o755), file.Sync(), file.Close())
}
