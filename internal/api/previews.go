package api

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/files"
	"agentos/internal/store"
)

// previewPolicy gives a page that an agent wrote an origin of its own, with no scripts, forms or network, even if it is opened in a tab.
const previewPolicy = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; font-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

func (s *Server) previewRoutes() {
	preview(s, operation(http.MethodGet, "/projects/{project}/files/preview", "previewFile", "Show a file in a browser, where it cannot run"),
		func(ctx context.Context, in *AtPath) (string, io.ReadCloser, error) {
			file, content, err := s.Files.Open(ctx, in.Project, in.Path)
			return file.Name, content, err
		})
	preview(s, operation(http.MethodGet, "/artifacts/{id}/preview", "previewArtifact", "Show an artifact in a browser, where it cannot run"),
		func(ctx context.Context, in *ByID) (string, io.ReadCloser, error) {
			if artifact, err := store.Get[domain.Artifact](ctx, s.Store, in.ID); err == nil && artifact.Kind == domain.ArtifactCheckpoint {
				return "", nil, domain.Problemf(domain.CodeInvalid, "a checkpoint has no preview").Then("Download it.")
			}
			artifact, content, err := s.Store.OpenArtifact(ctx, in.ID)
			return artifact.Name, content, err
		})
}

func preview[In any](s *Server, op huma.Operation, open func(context.Context, *In) (name string, content io.ReadCloser, err error)) {
	op.Description = "Images, sound, video, HTML and SVG keep their type. All else is plain text."
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"*/*": {}}}}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		name, content, err := open(ctx, in)
		if err != nil {
			return nil, s.public(err)
		}
		return &huma.StreamResponse{Body: func(response huma.Context) {
			defer content.Close()
			buffered := bufio.NewReader(content)
			start, err := buffered.Peek(512)
			response.SetHeader("Content-Type", previewType(files.MimeType(name, start)))
			response.SetHeader("Content-Security-Policy", previewPolicy)
			if err == nil || errors.Is(err, io.EOF) {
				_, err = io.Copy(response.BodyWriter(), buffered)
			}
			if err != nil {
				s.cutOff(err)
			}
		}}, nil
	})
}

// previewType never names a script or a style sheet, which the app's own policy would let it load from here.
func previewType(mimeType string) string {
	switch family, _, _ := strings.Cut(mimeType, "/"); {
	case family == "image" || family == "audio" || family == "video":
		return mimeType
	case mimeType == "text/html":
		return "text/html; charset=utf-8"
	}
	return "text/plain; charset=utf-8"
}
