package toolchain

import (
	"os/exec"
	"path/filepath"

	"agentos/internal/domain"
)

// Programs names those of domain.KnownPrograms that a toolchain of this machine has.
func Programs(tools domain.Toolchain) (found []string) {
	for _, program := range domain.KnownPrograms {
		for _, dir := range tools.Path {
			if _, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				found = append(found, program)
				break
			}
		}
	}
	return found
}
