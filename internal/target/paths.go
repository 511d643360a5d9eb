package target

import (
	"path"
	"slices"
	"strings"
)

// SystemFolders are the host's folders that every local sandbox sees, read-only.
var SystemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// SystemPath ends every sandbox's PATH, so that git and a shell are always found.
var SystemPath = []string{"/usr/local/bin", "/usr/bin", "/bin"}

// Within reports whether the clean path name is folder or lies beneath it.
func Within(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// Mountable reports whether a toolchain folder can appear at its own path in a
// sandbox, without covering or entering what the sandbox provides itself.
func Mountable(folder string) bool {
	overlaps := func(own string) bool { return Within(folder, own) || Within(own, folder) }
	covers := func(own string) bool { return Within(own, folder) }
	return path.IsAbs(folder) && folder == path.Clean(folder) &&
		!slices.ContainsFunc([]string{Root, ProgramDir, "/etc", "/proc", "/dev", "/sys", "/var/run"}, overlaps) &&
		!slices.ContainsFunc([]string{"/tmp", "/var/tmp", "/run"}, covers)
}
