package api

import (
	"bytes"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"agentos/internal/backup"
	"agentos/internal/domain"
	"agentos/internal/notify"
	"agentos/internal/retain"
)

// Web is the part of a Server that serves the app, its devices and its settings.
type Web struct {
	Bundle fs.FS
	// OwnURL reaches the server from its own machine, and PublicURL, unless it is empty, from anywhere.
	OwnURL    string
	PublicURL func() string
	Notifier  *notify.Service
	Pruner    *retain.Pruner
	Backups   *backup.Service
}

// appPolicy lets the app load and reach nothing but this server, so that an agent's text can neither run nor call out.
const appPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; media-src 'self'; font-src 'self'; connect-src 'self'; " +
	"manifest-src 'self'; worker-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s *Server) webRoutes() {
	s.signInRoutes()
	s.streamRoute()
	s.pushRoutes()
	s.setupRoutes()
	s.settingsRoutes()
	s.retentionRoutes()
	s.backupRoutes()
	s.sectionRoutes()
	s.spendRoutes()
	s.reviewRoutes()
	s.previewRoutes()
}

// app serves the bundle. An address that is no file is one of the app's screens.
func (s *Server) app() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		hashed := strings.HasPrefix(name, "assets/")
		content, err := fs.ReadFile(s.Bundle, name)
		if err != nil && !hashed && !strings.HasPrefix(name, "hooks/") {
			name = "index.html"
			content, err = fs.ReadFile(s.Bundle, name)
		}
		if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
			noRoute(w, r)
			return
		}
		header := w.Header()
		header.Set("Content-Security-Policy", appPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		if hashed {
			header.Set("Cache-Control", "public, max-age=31536000, immutable")
		} else {
			header.Set("Cache-Control", "no-cache")
			header.Set("ETag", `W/"`+domain.Hash(string(content))[:16]+`"`)
		}
		if path.Ext(name) == ".webmanifest" {
			header.Set("Content-Type", "application/manifest+json")
		}
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	})
}

// compressed leaves streams and downloads alone.
func compressed(next http.Handler) http.Handler {
	wrap, _ := gzhttp.NewWrapper(gzhttp.EnableZstd(false), gzhttp.ContentTypes([]string{ // it fails only for options out of range
		"application/json", "application/manifest+json", "text/html", "text/css", "text/javascript", "image/svg+xml",
	}))
	return wrap(next)
}
