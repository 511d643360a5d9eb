// Package timeline records what an attempt does, as it does it.
package timeline

import (
	"bytes"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"agentos/internal/domain"
	"agentos/internal/redact"
)

const (
	// outputShown is how much of one program's output becomes events.
	outputShown = 1 << 20
	// outputChunk keeps an event well under the payload limit, even when all of it is escaped.
	outputChunk = 8 << 10
	// eventWeight is roughly what an event takes besides its text.
	eventWeight = 256
	// refusalsShown bounds what a program can add to the log by knocking on a door.
	refusalsShown = 200
)

// Log is one attempt's part of its run's event log. It is safe for concurrent use.
type Log struct {
	AttemptID string
	Add       func(domain.Note)
	Redactor  *redact.Redactor
	Now       func() time.Time

	refusals atomic.Int64
}

// Note records an event.
func (l *Log) Note(kind domain.EventType, text string, data any) {
	l.Add(domain.Note{Type: kind, AttemptID: l.AttemptID, At: l.Now(), Text: text, Data: data})
}

// Phase records what the attempt turns to next.
func (l *Log) Phase(format string, args ...any) {
	l.Note(domain.EventPhase, fmt.Sprintf(format, args...), nil)
}

// Warn records something that the operator should know.
func (l *Log) Warn(format string, args ...any) {
	l.Note(domain.EventWarning, fmt.Sprintf(format, args...), nil)
}

// Refused records a request that a door turned away.
func (l *Log) Refused(text string) { l.refused(text, nil) }

// Denied is Refused for something that the attempt is not granted.
func (l *Log) Denied(text string) { l.refused(text, domain.Denied{Denied: true}) }

func (l *Log) refused(text string, data any) {
	switch n := l.refusals.Add(1); {
	case n <= refusalsShown:
		l.Note(domain.EventRefused, text, data)
	case n == refusalsShown+1:
		l.Warn("further refusals of this attempt are not shown")
	}
}

// Output returns a writer that turns a program's output into events, in whole
// lines where it can. Secrets are removed before the output is cut into events.
func (l *Log) Output() io.WriteCloser {
	lines := &lines{log: l}
	return &output{WriteCloser: l.Redactor.Writer(lines), lines: lines}
}

type output struct {
	io.WriteCloser
	lines *lines
}

func (o *output) Close() error {
	err := o.WriteCloser.Close()
	if len(o.lines.pending) > 0 {
		o.lines.emit(len(o.lines.pending))
	}
	return err
}

type lines struct {
	log     *Log
	pending []byte
	shown   int
}

func (w *lines) Write(p []byte) (int, error) {
	if w.shown < outputShown {
		w.pending = append(w.pending, p...)
	}
	for {
		end := bytes.LastIndexByte(w.pending[:min(len(w.pending), outputChunk)], '\n') + 1
		if end == 0 && len(w.pending) < outputChunk {
			return len(p), nil
		}
		if end == 0 {
			end = outputChunk
		}
		w.emit(end)
	}
}

func (w *lines) emit(n int) {
	w.log.Note(domain.EventOutput, string(bytes.TrimSuffix(w.pending[:n], []byte("\n"))), nil)
	w.pending = w.pending[n:]
	if w.shown += n + eventWeight; w.shown >= outputShown {
		w.pending = nil
		w.log.Warn("the rest of this output is not shown")
	}
}
