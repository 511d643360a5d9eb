package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/store"
)

// BundlesPath takes the commits of a repository that is on the caller's machine.
const BundlesPath = "/bundles"

// OfSource is the input of a route about such a repository.
type OfSource struct {
	Source string `query:"source" required:"true" doc:"upload://HOST/PATH, which a goal then gives as its repo."`
}

type bundleInput struct {
	OfSource
	Streamed
}

// Bundled is a commit that the server now keeps.
type Bundled struct {
	Commit string `json:"commit"`
}

func (s *Server) bundleRoutes() {
	route(s, operation(http.MethodGet, BundlesPath, "listBundled", "List the latest commits that an upload can build on"), func(ctx context.Context, in *OfSource) (store.Page[string], error) {
		return all(s.Intake.Mirrors.Held(ctx, in.Source))
	})
	upload := operation(http.MethodPost, BundlesPath, "uploadBundle", "Upload a commit with its history")
	upload.Description = "The body is one line of JSON, {commits: [ID], have, tags, shallow}, and then a git pack of up to 2 GiB. Safe to repeat."
	upload.RequestBody = &huma.RequestBody{Content: binary()}
	route(s, upload, func(ctx context.Context, in *bundleInput) (Bundled, error) {
		commit, err := s.Intake.Mirrors.Receive(ctx, in.Source, in.body)
		return Bundled{commit}, err
	})
}
