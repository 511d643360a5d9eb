package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"agentos/internal/api"
	"agentos/internal/proof"
)

// Rerun sends a proof's file, and returns once the server has repeated its checks.
func (c Client) Rerun(ctx context.Context, order api.RerunOrder, file io.Reader, progress func(api.RerunLine)) ([]proof.Rerun, error) {
	var first bytes.Buffer
	if err := json.NewEncoder(&first).Encode(order); err != nil {
		return nil, err
	}
	content, err := c.open(ctx, http.MethodPost, api.RerunPath, io.MultiReader(&first, file), nil)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	for lines := json.NewDecoder(content); ; {
		var line api.RerunLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return nil, c.broken(ctx, err)
		case line.Error != nil:
			return nil, line.Error.Problem()
		case line.Results != nil:
			return line.Results, nil
		}
		progress(line)
	}
}
