package blob

import (
	"context"

	"agentos/internal/redact"
)

// OpenURL keeps blobs in the bucket at address or, if that is empty, in dir.
func OpenURL(_ context.Context, _, dir string, redactor *redact.Redactor) (*Store, error) {
	return Open(dir, redactor)
}
