package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"agentos/internal/blob"
	"agentos/internal/domain"
	"agentos/internal/repo"
	"agentos/internal/store"
)

// repeatable bounds the body of a mutation, and notes its Idempotency-Key for once.
func (s *Server) repeatable(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if limit := streamLimit(r); limit > 0 && r.ContentLength > limit {
			writeError(w, domain.Problemf(domain.CodeTooLarge, "the upload is over the limit of 2 GiB").Then("Split it."))
			return
		}
		// A file is streamed, under a limit of its own, and putting it twice changes nothing. Nor does a rerun.
		// A delivery has its own limits, and its own way to tell a repeat.
		if r.Method == http.MethodGet || r.URL.Path == Prefix+RerunPath || r.URL.Path == Prefix+UploadsPath || r.URL.Path == Prefix+BundlesPath || strings.HasPrefix(r.URL.Path, "/hooks/") ||
			r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/files/content") {
			next.ServeHTTP(w, r)
			return
		}
		var body []byte
		var err error
		if r.ContentLength <= MaxBody {
			body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
		}
		if err != nil || r.ContentLength > MaxBody {
			writeError(w, domain.Problemf(domain.CodeTooLarge, "the request's body is over the limit of 4 MiB, or was cut off").Then("Send less."))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		if key := r.Header.Get("Idempotency-Key"); key != "" {
			r = r.WithContext(store.WithRequest(r.Context(), store.Request{Key: key, Fingerprint: domain.Hash(r.Method, r.URL.RequestURI(), string(body))}))
		}
		next.ServeHTTP(w, r)
	})
}

// streamLimit lets an upload that states its length be refused before any of it is read. It is 0 for other requests.
func streamLimit(r *http.Request) int64 {
	switch r.URL.Path {
	case Prefix + UploadsPath:
		return blob.MaxSize
	case Prefix + BundlesPath:
		return blob.MaxSize + repo.MaxBundleHeader
	}
	return 0
}

// once carries out a mutation, unless a request with the same key has. Either way
// it returns the id of the entity that was changed. change must call Tx.Once.
func (s *Server) once(ctx context.Context, change func() (id string, err error)) (string, error) {
	if id, err := s.Store.Subject(ctx); id != "" || err != nil {
		return id, err
	}
	id, err := change()
	if err != nil {
		// A twin of this request may have come first, and made this one fail.
		if twin, twinErr := s.Store.Subject(ctx); twin != "" || twinErr != nil {
			return twin, twinErr
		}
	}
	return id, err
}

// changed carries out a mutation once, and answers with what it changed.
func changed[View any](ctx context.Context, s *Server, view func(context.Context, string) (View, error), change func(by string) (string, error)) (View, error) {
	id, err := s.once(ctx, func() (string, error) { return change(callerOf(ctx).name) })
	if err != nil {
		return *new(View), err
	}
	return view(ctx, id)
}
