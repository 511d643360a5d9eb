package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"agentos/internal/domain"
	"agentos/internal/intake"
	"agentos/internal/proof"
)

// RerunPath is the route that repeats a proof's checks.
const RerunPath = "/proofs/rerun"

// ProofKey is the public half of the key that signs the server's proofs.
type ProofKey struct {
	KeyID string `json:"keyId" doc:"The SHA-256 of the key in DER."`
	PEM   string `json:"pem"`
}

// RerunOrder is the first line of a rerun's body. The proof's file follows it.
type RerunOrder struct {
	Keys string `json:"keys"` // that the caller trusts, in PEM
	intake.RerunRequest
}

// RerunLine is one line of a rerun's answer. The last has Results or Error.
type RerunLine struct {
	Type    domain.EventType `json:"type,omitempty"`
	Text    string           `json:"text,omitempty"`
	Results []proof.Rerun    `json:"results,omitempty"`
	Error   *Error           `json:"error,omitempty"`
}

func (s *Server) proofRoutes() {
	download(s, operation(http.MethodGet, "/goals/{id}/proof", "getGoalProof", "Export the signed proof of a goal that has come to rest"), "application/x-tar",
		func(ctx context.Context, in *struct {
			ByID
			NoCode bool `query:"noCode" doc:"Leave the repositories out. The checks cannot then be repeated."`
		}) (func(io.Writer) error, error) {
			return s.Proofs.Export(ctx, in.ID, !in.NoCode)
		})
	route(s, operation(http.MethodGet, "/proofs/key", "getProofKey", "Show the public key that verifies this server's proofs"), func(context.Context, *struct{}) (ProofKey, error) {
		key, err := s.Proofs.Key()
		if err != nil {
			return ProofKey{}, err
		}
		return ProofKey{key.Public().ID(), key.Public().PEM()}, nil
	})
	rerun := operation(http.MethodPost, RerunPath, "rerunProof", "Verify a proof, and repeat its checks in a fresh sandbox")
	rerun.Description = "The body is a line of JSON with `keys` (those to trust, in PEM) and optionally `project` and `allowHosts`, and then the proof's file. " +
		"The answer is lines of JSON: progress with `type` and `text`, and last `results` or `error`."
	rerun.RequestBody = &huma.RequestBody{Content: binary()}
	download(s, rerun, "application/x-ndjson", s.rerun)
}

func (s *Server) rerun(ctx context.Context, in *Streamed) (func(io.Writer) error, error) {
	var order RerunOrder
	body := bufio.NewReaderSize(in.body, 1<<20)
	if line, err := body.ReadSlice('\n'); err != nil || json.Unmarshal(line, &order) != nil {
		return nil, domain.Problemf(domain.CodeInvalid, "the body does not start with a line of JSON of up to 1 MiB").Then("Compare the request with %s/openapi.json.", Prefix)
	}
	trusted, err := proof.ParseKeys("keys", []byte(order.Keys))
	if err != nil {
		return nil, err
	}
	received, err := s.Proofs.Receive(ctx, body, trusted)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		defer received.Close()
		ctx, cancel := s.untilStopping(ctx)
		defer cancel()
		var sending sync.Mutex
		send := func(line RerunLine) error {
			sending.Lock()
			defer sending.Unlock()
			err := json.NewEncoder(w).Encode(line)
			if flusher, can := w.(http.Flusher); can {
				flusher.Flush()
			}
			return err
		}
		results, err := s.Proofs.Rerun(ctx, received, order.RerunRequest, func(note domain.Note) {
			_ = send(RerunLine{Type: note.Type, Text: s.Redactor.String(note.Text)}) // a caller who has gone ends ctx
		})
		if err != nil {
			return send(RerunLine{Error: s.public(err)})
		}
		return send(RerunLine{Results: results})
	}, nil
}

// untilStopping returns a context that also ends when the server begins to stop.
func (s *Server) untilStopping(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-s.Stopping:
			cancel(domain.Problemf(domain.CodeUnreachable, "the server was stopped").Then("Run the command again."))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
