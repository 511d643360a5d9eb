package domain

import "slices"

// KnownPrograms are the compilers and interpreters that a machine says it has, for work to be routed by.
var KnownPrograms = []string{"go", "node", "npm", "python3", "cargo", "java", "make"}

// ProgramsBesides returns the KnownPrograms that are not among found.
func ProgramsBesides(found []string) []string {
	return slices.DeleteFunc(slices.Clone(KnownPrograms), func(program string) bool { return slices.Contains(found, program) })
}

// Toolchain is the part of the operator's machine that a local sandbox sees,
// read-only and at its original paths. In a container it is an image instead.
type Toolchain struct {
	Path   []string          `json:"path"`             // the sandbox's PATH, in the operator's order
	Mounts []string          `json:"mounts,omitempty"` // program folders outside /usr
	Hidden []string          `json:"hidden,omitempty"` // files and folders under Mounts or /usr that are covered
	Env    map[string]string `json:"env,omitempty"`    // what those programs need to start; never a credential
	// Mirrors are the package mirrors that Env points to, as host or host:port.
	Mirrors  []string `json:"mirrors,omitempty"`
	CABundle string   `json:"caBundle,omitempty"` // the operator's trusted certificates, as a file
	// Missing are the KnownPrograms that it lacks.
	Missing []string `json:"missing,omitempty"`
	// Image is set by a target that runs containers, and only for its own use.
	Image string `json:"image,omitempty"`
	// Digest changes when a toolchain is added, moved or upgraded.
	Digest string `json:"digest"`
}
