package blob_test

import (
	"errors"
	"io"
	"io/fs"
	"testing"
)

func TestCiphertextIsKeptAsItIsUntilRemoved(t *testing.T) {
	for name, at := range map[string]func(*testing.T) place{"disk": onDisk, "bucket": inBucket} {
		t.Run(name, func(t *testing.T) {
			const header = "age-encryption.org/v1"
			p := at(t)
			p.redactor.Add("encryption")
			s := p.open(t)
			ref, err := s.WriteSealed(func(w io.Writer) error {
				_, err := io.WriteString(w, header)
				return err
			})
			must(t, err)
			stored, err := s.Open(ref.Hash)
			must(t, err)
			content, err := io.ReadAll(stored)
			if must(t, errors.Join(err, stored.Close())); string(content) != header {
				t.Errorf("stored %q", content)
			}

			must(t, s.RemoveSealed(ref.Hash))
			must(t, s.RemoveSealed(ref.Hash))
			if _, err := s.Open(ref.Hash); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("after its removal: %v", err)
			}
			if s.RemoveSealed("drafts") == nil {
				t.Error("a name that is no hash was removed")
			}
		})
	}
}
