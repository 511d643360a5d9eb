package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"agentos/internal/domain"
	"agentos/internal/trigger"
)

const (
	maxGitHubBody = 25 << 20
	// hookMemory bounds the bodies that are read at one time, as anyone can send one.
	hookMemory = 128 << 20
	// smallHook is the size up to which a body never waits for that memory, so that slow senders cannot hold up the usual ones.
	smallHook = 64 << 10
)

// Receipt is all that a sender learns of its delivery.
type Receipt struct {
	ID     string            `json:"id"`
	Status domain.FireStatus `json:"status"`
	Repeat bool              `json:"repeat,omitempty"`
}

// hooks takes deliveries. Their signatures stand in for a token.
func (s *Server) hooks() http.HandlerFunc {
	memory := semaphore.NewWeighted(hookMemory)
	return func(w http.ResponseWriter, r *http.Request) {
		limit := int64(MaxBody)
		if r.Header.Get(trigger.GitHubHeader) != "" {
			limit = maxGitHubBody
		}
		tooLarge := domain.Problemf(domain.CodeTooLarge, "the delivery is over the limit of %d MiB, or was cut off", limit>>20).Then("Send less.")
		if r.ContentLength > limit {
			writeError(w, tooLarge)
			return
		}
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(30 * time.Second)) // every connection of ours can
		content := http.MaxBytesReader(w, r.Body, limit)
		body, err := io.ReadAll(io.LimitReader(content, smallHook))
		if err == nil && len(body) == smallHook {
			size := cmp.Or(max(r.ContentLength, 0), limit)
			if memory.Acquire(r.Context(), size) != nil {
				return
			}
			defer memory.Release(size)
			whole := bytes.NewBuffer(append(make([]byte, 0, size+bytes.MinRead), body...))
			_, err = whole.ReadFrom(content)
			body = whole.Bytes()
		}
		if err != nil {
			writeError(w, tooLarge)
			return
		}
		fire, repeat := domain.Fire{Status: domain.FireSkipped}, false
		if repo := r.PathValue("repo"); repo != "" {
			err = s.Routines.Ring(r.Context(), r.PathValue("project"), repo, r.Header, body)
		} else {
			fire, repeat, err = s.Routines.Receive(r.Context(), r.PathValue("project"), r.PathValue("trigger"), r.Header, body)
		}
		if err != nil {
			answer := s.public(err)
			if answer.Code == domain.CodeTooMany {
				w.Header().Set("Retry-After", "60")
			}
			answer.write(w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_ = json.NewEncoder(w).Encode(Receipt{fire.ID, fire.Status, repeat}) // the sender may be gone
	}
}
