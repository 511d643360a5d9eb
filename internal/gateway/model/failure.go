package model

import (
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"agentos/internal/domain"
)

// failure is an answer that the door gives in the provider's place.
type failure struct {
	status     int
	message    string
	cause      error           // for the owner only; may be nil
	notice     NoticeKind      // empty if the owner need not hear of it
	trouble    *domain.Trouble // without its account; nil if the request is at fault
	retryAfter time.Duration
	midAnswer  bool // part of the provider's answer has gone to the client
}

func (f *failure) Error() string {
	if f.cause == nil {
		return f.message
	}
	return f.message + ": " + f.cause.Error()
}

var (
	errEnded   = &failure{status: http.StatusForbidden, message: "this attempt has ended"}
	errFetched = badRequest("a source that the provider would fetch or recall is not granted; send the content itself")
	// errBusy is no spend stop: the money is there, and the harness will ask again.
	errBusy = &failure{status: http.StatusTooManyRequests, message: "other calls hold what is left of the budget", retryAfter: time.Second}
)

func refuse(status int, format string, args ...any) *failure {
	return &failure{status: status, message: fmt.Sprintf(format, args...), notice: Refused}
}

// badRequest refuses a request for what its body holds.
func badRequest(format string, args ...any) *failure {
	return refuse(http.StatusBadRequest, format, args...)
}

// internalFailure logs a private error and tells the sandbox nothing about it.
func internalFailure(err error) *failure {
	slog.Error("a model call failed in the gateway", "error", err)
	return &failure{status: http.StatusInternalServerError, message: "internal error"}
}
