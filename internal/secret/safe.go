package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"filippo.io/age"

	"agentos/internal/domain"
)

const keyFile = "key.txt"

// safe is a folder with an age key, and a file encrypted to it for each value. It
// remembers nothing, so nodes can share the folder.
type safe struct{ Folder }

// file is named by a hash, as some file systems take two names that differ in case for one.
func (s safe) file(project, name string) string {
	return domain.Hash(project, name) + ".age"
}

func (s safe) read(project, name string) (string, error) {
	value, err := s.decrypt(s.file(project, name))
	if err != nil {
		return "", domain.Problemf(domain.CodeSettings, "its file or the key is missing or damaged: %v", err).Then("Restore the folder %s.", s)
	}
	return string(value), nil
}

func (s safe) decrypt(file string) ([]byte, error) {
	key, err := s.key()
	if err != nil {
		return nil, err
	}
	sealed, err := s.Read(file)
	if err != nil {
		return nil, err
	}
	value, err := age.Decrypt(bytes.NewReader(sealed), key)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(value)
}

func (s safe) write(project, name, value string) error {
	key, err := s.ensureKey()
	if err != nil {
		return domain.Problemf(domain.CodeSettings, "the key for secrets cannot be used: %v", err).Then("Restore the folder %s, or move it away and set the secrets anew.", s)
	}
	var sealed bytes.Buffer
	sealer, err := age.Encrypt(&sealed, key.Recipient())
	if err != nil {
		return err
	}
	if _, err := io.WriteString(sealer, value); err != nil {
		return err
	}
	if err := sealer.Close(); err != nil {
		return err
	}
	return s.Write(s.file(project, name), sealed.Bytes(), true)
}

func (s safe) remove(project, name string) error { return s.Remove(s.file(project, name)) }

func (s safe) key() (*age.HybridIdentity, error) {
	text, err := s.Read(keyFile)
	if err != nil {
		return nil, err
	}
	key, err := age.ParseHybridIdentity(string(bytes.TrimSpace(text)))
	if err != nil {
		return nil, fmt.Errorf("%s holds no age key", keyFile) // the cause may quote it
	}
	return key, nil
}

func (s safe) ensureKey() (*age.HybridIdentity, error) {
	key, err := s.key()
	if errors.Is(err, fs.ErrNotExist) {
		return s.makeKey()
	}
	return key, err
}

// makeKey never replaces a key: of two that are made at once, both makers get the first.
func (s safe) makeKey() (*age.HybridIdentity, error) {
	key, err := age.GenerateHybridIdentity()
	if err != nil {
		return nil, err
	}
	if err := s.Write(keyFile, []byte(key.String()+"\n"), false); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return s.key()
}
