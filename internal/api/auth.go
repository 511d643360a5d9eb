package api

import (
	"context"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/store"
	"agentos/internal/target/worker"
)

// caller is who made a request.
type caller struct {
	name   string
	secret string
	device *store.Device // nil for a token
	token  domain.Token
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

var errUnauthorized = domain.Problemf(domain.CodeUnauthorized, "the request has no valid token").
	Then("Send one as `Authorization: Bearer TOKEN`, or sign in. On the server's machine, run: agentos token create, or: agentos open")

// authenticated lets only the operator at the data, by a token or a device's cookie.
// Loopback earns no trust, as any local program can reach it.
func (s *Server) authenticated(next http.Handler) http.Handler {
	forBrowsers := compressed(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		if r.TLS != nil {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		path := r.URL.Path
		// A webhook is checked by its signature.
		if strings.HasPrefix(path, "/hooks/") || r.Method == http.MethodGet && (path == "/healthz" || path == "/readyz" || path == Prefix+"/openapi.json") {
			next.ServeHTTP(w, r)
			return
		}
		var who caller
		var err error
		handler, data := forBrowsers, strings.HasPrefix(path, "/api/") || path == MetricsPath || path == worker.Path
		// No browser sends a token of its own accord, so one needs no defence against other sites.
		// Other schemes are left to the proxy that asked for them.
		if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); data && strings.EqualFold(scheme, "Bearer") {
			handler = next
			who, err = s.byToken(r.Context(), token)
		} else if err = s.fromOwnPage(r, data); err == nil && data && path != Prefix+signInPath {
			who, err = s.byCookie(r.Context(), cookieOf(r))
		}
		if err == nil {
			err = opens(who.token, path)
		}
		var problem *domain.Problem
		switch {
		case errors.As(err, &problem):
			if problem.Code == domain.CodeUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			writeError(w, problem)
		case store.Unavailable(err):
			writeError(w, errUnavailable)
		case err != nil:
			if r.Context().Err() == nil {
				slog.Error("cannot check a token", "error", err)
			}
			writeError(w, errInternal)
		default:
			handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, who)))
		}
	})
}

func (s *Server) byToken(ctx context.Context, secret string) (caller, error) {
	if secret == "" {
		return caller{}, errUnauthorized
	}
	if subtle.ConstantTimeCompare([]byte(secret), []byte(s.LocalToken)) == 1 {
		return caller{name: "the operator", secret: secret}, nil
	}
	token, valid, err := s.Store.Authenticate(ctx, secret, s.Now())
	if err == nil && !valid {
		err = errUnauthorized
	}
	return caller{name: "the operator (" + token.Name + ")", secret: secret, token: token}, err
}

func (s *Server) byCookie(ctx context.Context, secret string) (caller, error) {
	device, valid, err := s.Store.Recognize(ctx, secret, s.Now())
	if err == nil && !valid {
		err = errUnauthorized
	}
	device.Current = true
	return caller{name: "the operator (" + device.Name + ")", secret: secret, device: &device}, err
}

// stillAdmitted is for a stream, which can outlast its caller's right to it.
func (s *Server) stillAdmitted(ctx context.Context) bool {
	who, check := callerOf(ctx), s.byToken
	if who.device != nil {
		check = s.byCookie
	}
	_, err := check(ctx, who.secret)
	return err == nil
}
