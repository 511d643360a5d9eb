package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"syscall"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/store"
)

// Error is the body of every failure, as RFC 9457 has it.
type Error struct {
	Title  string      `json:"title"`
	Status int         `json:"status"`
	Code   domain.Code `json:"code" doc:"Stable: programs may depend on it."`
	Detail string      `json:"detail"`
	Next   string      `json:"next" doc:"What to do about it."`
}

const errorType = "application/problem+json"

func (e *Error) Error() string { return e.Detail }

// GetStatus implements huma.StatusError.
func (e *Error) GetStatus() int { return e.Status }

// ContentType implements huma.ContentTypeFilter.
func (*Error) ContentType(string) string { return errorType }

// Problem returns the failure as the server had it.
func (e *Error) Problem() *domain.Problem {
	return &domain.Problem{Code: e.Code, Message: e.Detail, Next: e.Next}
}

func errorOf(p *domain.Problem) *Error {
	status := http.StatusUnprocessableEntity
	switch p.Code {
	case domain.CodeUnauthorized:
		status = http.StatusUnauthorized
	case domain.CodeDenied:
		status = http.StatusForbidden
	case domain.CodeNotFound:
		status = http.StatusNotFound
	case domain.CodeConflict:
		status = http.StatusConflict
	case domain.CodeTooLarge:
		status = http.StatusRequestEntityTooLarge
	case domain.CodeTooMany:
		status = http.StatusTooManyRequests
	case domain.CodeUnavailable:
		status = http.StatusServiceUnavailable
	case domain.CodeInternal:
		status = http.StatusInternalServerError
	default:
	}
	return &Error{Title: http.StatusText(status), Status: status, Code: p.Code, Detail: p.Message, Next: p.Next}
}

var errInternal = domain.Problemf(domain.CodeInternal, "the server failed").Then("Its log has the cause: server.log in AGENTOS_HOME, unless you started it yourself.")

var errUnavailable = domain.Problemf(domain.CodeUnavailable, "the server's database does not answer, or its disk is full").
	Then("Check both, and try again. Work under way is kept, and goes on by itself.")

// public is the one place where an error becomes a response. Only a Problem's words get out.
func (s *Server) public(err error) *Error {
	problem := errInternal
	if store.Unavailable(err) || errors.Is(err, syscall.ENOSPC) {
		problem = errUnavailable
	}
	if !errors.As(err, &problem) && !errors.Is(err, context.Canceled) {
		slog.Error("a request failed", "error", err)
	}
	answer := errorOf(problem)
	answer.Detail = s.Redactor.String(answer.Detail)
	return answer
}

// cutOff logs a failure that comes after a response has begun, and drops the connection, so that a part never passes for the whole.
func (s *Server) cutOff(err error) {
	_ = s.public(err)
	panic(http.ErrAbortHandler)
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	writeError(w, domain.Problemf(domain.CodeNotFound, "there is no route %s %s", r.Method, r.URL.EscapedPath()).Then("See %s/openapi.json.", Prefix))
}

func writeError(w http.ResponseWriter, problem *domain.Problem) { errorOf(problem).write(w) }

func (e *Error) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", errorType)
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(e) // the client may be gone
}

// useOurErrors gives huma's own refusals our shape. They leave out the value at fault, which may be a key.
var useOurErrors = sync.OnceFunc(func() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		if status >= http.StatusInternalServerError {
			slog.Error(message, "error", errors.Join(causes...))
			return errorOf(errInternal)
		}
		details := []string{message}
		for _, cause := range causes {
			if detail := (*huma.ErrorDetail)(nil); errors.As(cause, &detail) {
				details = append(details, detail.Location+": "+detail.Message)
			}
		}
		answer := errorOf(domain.Problemf(domain.CodeInvalid, "%s", strings.Join(details, "; ")).Then("Compare the request with %s/openapi.json.", Prefix))
		answer.Status, answer.Title = status, http.StatusText(status)
		return answer
	}
})
