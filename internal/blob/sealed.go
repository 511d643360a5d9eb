package blob

import (
	"io"
)

// WriteSealed is Write for ciphertext and git packs, which redaction could only damage. Text is redacted before it is encrypted.
func (s *Store) WriteSealed(produce func(io.Writer) error) (Ref, error) {
	return s.write(produce)
}

// RemoveSealed removes a blob that WriteSealed stored. The caller must know that nothing else refers
// to it, which holds for ciphertext, as no two encryptions are alike. It is safe to repeat.
func (s *Store) RemoveSealed(hash string) error {
	if err := checkHash(hash); err != nil {
		return err
	}
	return s.shelf.remove(hash)
}
