package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"agentos/internal/domain"
)

// caller is who made a request.
type caller struct {
	name   string
	secret string
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

var errUnauthorized = domain.Problemf(domain.CodeUnauthorized, "the request has no valid token").
	Then("Send one as `Authorization: Bearer TOKEN`. Make one on the server's machine with: agentos token create")

// authenticated lets through only an operator's token. Loopback earns no trust, as any local program can reach it.
func (s *Server) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cache-Control", "no-store")
		if r.Method == http.MethodGet && (r.URL.Path == "/healthz" || r.URL.Path == Prefix+"/openapi.json") {
			next.ServeHTTP(w, r)
			return
		}
		scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		who, err := s.identify(r.Context(), secret)
		switch {
		case errors.Is(err, errUnauthorized) || !strings.EqualFold(scheme, "Bearer"):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, errUnauthorized)
		case err != nil:
			slog.Error("cannot check a token", "error", err)
			writeError(w, errInternal)
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
		}
	})
}

func (s *Server) identify(ctx context.Context, secret string) (caller, error) {
	if secret == "" {
		return caller{}, errUnauthorized
	}
	if subtle.ConstantTimeCompare([]byte(secret), []byte(s.LocalToken)) == 1 {
		return caller{"the operator", secret}, nil
	}
	token, valid, err := s.Store.Authenticate(ctx, secret, s.Now())
	if err == nil && !valid {
		err = errUnauthorized
	}
	return caller{"the operator (" + token.Name + ")", secret}, err
}
