package secret

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"filippo.io/age"
)

// Sealer encrypts streams to the age key in a folder, which it makes on first use.
// Nodes that share the folder can open what each other sealed.
type Sealer struct{ Dir Folder }

// Seal returns a writer that encrypts to w. What it wrote is whole only after Close.
func (s Sealer) Seal(w io.Writer) (io.WriteCloser, error) {
	key, err := safe{s.Dir}.ensureKey()
	if err != nil {
		return nil, fmt.Errorf("the key in %s cannot be used: %w", s.Dir, err)
	}
	return age.Encrypt(w, key.Recipient())
}

// Open returns what was sealed. Reading fails at the first part that was changed or cut off.
func (s Sealer) Open(sealed io.Reader) (io.Reader, error) {
	key, err := safe{s.Dir}.key()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("its key is missing from %s", s.Dir)
	}
	if err != nil {
		return nil, err
	}
	content, err := age.Decrypt(sealed, key)
	if errors.As(err, new(*age.NoIdentityMatchError)) {
		return nil, fmt.Errorf("the key in %s is not the one that it was encrypted to", s.Dir)
	}
	return content, err
}
