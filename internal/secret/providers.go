package secret

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentos/internal/domain"
)

// encrypted is the providerRef of a value that the vault keeps itself.
const encrypted = "encrypted"

// The starts of the providerRefs of values that are kept elsewhere.
const (
	FromEnv    = "env:"
	FromFile   = "file:"
	FromGoogle = "google:"
)

var errUnknownProvider = domain.Problemf(domain.CodeInvalid, "the reference names no known provider").
	Then("Write env:VARIABLE, file:PATH or google:projects/PROJECT/secrets/NAME.")

// read fetches a value. Its errors do not repeat the reference.
func (v *Vault) read(ctx context.Context, ref Ref) (string, error) {
	provider, place, _ := strings.Cut(ref.ProviderRef, ":")
	switch provider + ":" {
	case FromEnv:
		return readVariable(place)
	case FromFile:
		return readFile(place)
	case FromGoogle:
		return v.google.read(ctx, place)
	}
	if ref.ProviderRef != encrypted {
		return "", errUnknownProvider
	}
	return v.safe.read(ref.Project, ref.Name)
}

func readVariable(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", domain.Problemf(domain.CodeSettings, "the server's environment has no such variable").
			Then("Give the variable's name, and restart the server with it set: agentos stop ends it.")
	}
	return value, nil
}

func readFile(path string) (string, error) {
	const next = "Give the absolute path of a regular file that the server can read."
	if !filepath.IsAbs(path) {
		return "", domain.Problemf(domain.CodeInvalid, "the file's path is not absolute").Then(next)
	}
	value, err := readRegular(path)
	if failed, is := errors.AsType[*fs.PathError](err); is {
		err = failed.Err
	}
	if err != nil {
		return "", domain.Problemf(domain.CodeSettings, "the server cannot read the file: %v", err).Then(next)
	}
	return value, nil
}

func readRegular(path string) (string, error) {
	// Opening a pipe or a device could wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadValue(file)
}

// ReadValue reads a value as editors and shells save it. A byte-order mark and a last line end
// are no part of it, and nor is the blank space around a value of one line.
func ReadValue(from io.Reader) (string, error) {
	const longestSaved = 4 * MaxValue // in UTF-16, with CRLF
	content, err := io.ReadAll(io.LimitReader(from, longestSaved+1))
	if len(content) > longestSaved {
		return "", errTooLong
	}
	value := domain.SavedText(content)
	if line := strings.TrimSpace(value); !strings.Contains(line, "\n") {
		return line, err
	}
	return strings.TrimSuffix(value, "\n"), err
}
