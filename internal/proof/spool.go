package proof

import (
	"errors"
	"os"
)

// spool returns a file in dir that has no name, so that nothing is left of it whatever is killed.
func spool(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, ".agentos-*")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
