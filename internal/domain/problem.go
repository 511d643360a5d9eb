package domain

import (
	"errors"
	"fmt"
)

// Code classifies a Problem. Codes are part of the API and never change meaning.
type Code string

// The codes of public errors.
const (
	CodeInvalid      Code = "invalid"
	CodeUnauthorized Code = "unauthorized"
	CodeDenied       Code = "denied"
	CodeNotFound     Code = "not-found"
	CodeConflict     Code = "conflict"
	CodeTooLarge     Code = "too-large"
	CodeTooMany      Code = "too-many"
	CodeRepository   Code = "repository"
	CodeNoKey        Code = "no-key"
	CodeNoHarness    Code = "no-harness"
	CodeUnknownModel Code = "unknown-model"
	CodeNoIsolation  Code = "no-isolation"
	CodeSettings     Code = "settings"
	CodeUnreachable  Code = "unreachable"
	CodeUnavailable  Code = "unavailable"
	CodeInternal     Code = "internal"
)

// Problem is an error that the operator may see. Any other error is private: it
// is logged, and reported only as an internal failure.
type Problem struct {
	Code    Code
	Message string // the cause, without a full stop
	Next    string // what to do about it, as a sentence
}

// Problemf returns a Problem with a formatted cause. Add the next step with Then.
func Problemf(code Code, format string, args ...any) *Problem {
	return &Problem{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Then sets the next step and returns p.
func (p *Problem) Then(format string, args ...any) *Problem {
	p.Next = fmt.Sprintf(format, args...)
	return p
}

func (p *Problem) Error() string { return p.Message }

// HasCode reports whether err is, or wraps, a Problem with the code.
func HasCode(err error, code Code) bool {
	problem, public := errors.AsType[*Problem](err)
	return public && problem.Code == code
}
