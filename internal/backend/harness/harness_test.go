package harness_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"agentos/internal/backend/harness"
)

const elf = "\x7fELF"

var release = harness.Release{Backend: "acme", Title: "Acme", Version: "1", Program: "acme", Companions: []string{"helper"}}

func TestOnlyAPackageWithTheRightHashIsInstalled(t *testing.T) {
	var packed, pkg bytes.Buffer
	packer := brotli.NewWriter(&packed)
	_, _ = packer.Write([]byte(elf))
	_ = packer.Close()
	zipped := gzip.NewWriter(&pkg)
	archive := tar.NewWriter(zipped)
	for name, content := range map[string]string{"package/bin/acme.br": packed.String(), "package/helper": elf, "package/other": ""} {
		_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	_, _ = archive.Close(), zipped.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/@acme/cli/-/cli-1.tgz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(pkg.Bytes()) })
	registry := httptest.NewServer(mux)
	defer registry.Close()

	sum := sha512.Sum512(pkg.Bytes())
	for hash, files := range map[string]int{base64.StdEncoding.EncodeToString(sum[:]): 2, "another": 0} {
		h := harness.Harness{Release: release, Dir: t.TempDir()}
		h.Packages = map[string][]harness.Package{runtime.GOARCH: {{Name: "@acme/cli", Version: "1", SHA512: hash, Files: []string{"bin/acme.br", "helper"}}}}
		err := h.Install(t.Context(), registry.URL)
		found, _ := h.Find("")
		left, _ := os.ReadDir(filepath.Dir(h.Pinned()))
		if len(left) != files || (found != "") != (files > 0) || strings.Contains(fmt.Sprint(err), "hash") != (files == 0) {
			t.Errorf("got %v, and the files %v", err, left)
		}
	}
}

func TestOnlyAWholeProgramIsFoundOnThePath(t *testing.T) {
	folder := func(files map[string]string) string {
		dir := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	script, alone, whole := folder(map[string]string{"acme": "#!/bin/sh\n"}), folder(map[string]string{"acme": elf}), folder(map[string]string{"acme": elf, "helper": elf})
	h := harness.Harness{Release: release, Dir: t.TempDir()}
	for searchPath, want := range map[string]string{"": "not installed", script: "is a script", alone: "lacks a program", script + ":" + alone + ":" + whole: whole} {
		if found, err := h.Find(searchPath); !strings.Contains(fmt.Sprint(found, err), want) {
			t.Errorf("on %q: got %q, %v", searchPath, found, err)
		}
	}
}
