package target

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"agentos/internal/domain"
	"agentos/internal/link"
)

// More paths inside every sandbox.
const (
	// ProgramDir holds Spec.Programs and the guest.
	ProgramDir = "/opt/agentos"
	// GuestPath is where the guest appears. No program may take its place.
	GuestPath = ProgramDir + "/agentos-guest"
	// CABundle holds the system's trusted certificates and those of Toolchain.CABundle.
	CABundle = "/etc/ssl/certs/ca-certificates.crt"
)

// Who and where the payload is, as every sandbox sees it.
const (
	UserID   = "1000" // and group
	Hostname = "sandbox"
	Passwd   = "root:x:0:0::/root:/bin/false\n" +
		"agent:x:" + UserID + ":" + UserID + "::" + Home + ":/bin/sh\n" +
		"nobody:x:65534:65534::/nonexistent:/bin/false\n"
	Group = "root:x:0:\nagent:x:" + UserID + ":\nnogroup:x:65534:\n"
)

// The names that Sandbox.Exceeded reports.
const (
	LimitMemory    = link.LimitMemory
	LimitProcesses = link.LimitProcesses
	LimitDisk      = link.LimitDisk
)

// KnownLimit returns name if it is one of those, and otherwise "". It is for what a guest or a worker says.
func KnownLimit(name string) string {
	if name == LimitMemory || name == LimitProcesses || name == LimitDisk {
		return name
	}
	return ""
}

// processSlack puts the kernel's refusal a little above the limit, so that a
// sandbox that ran into it is still seen over the limit once a process has given up.
const processSlack = 16

// GuestCommand is the command line of a sandbox's first process.
func GuestCommand(limits Limits) []string {
	command := []string{GuestPath, "-root", Root, "-home", Home}
	if limits.Processes > 0 {
		command = append(command, "-processes", strconv.Itoa(limits.Processes+processSlack))
	}
	return command
}

// Check refuses what no target can start.
func (s Spec) Check() error {
	if s.Limits.MemoryBytes < 0 || s.Limits.Processes < 0 || s.Limits.DiskBytes < 0 {
		return domain.Problemf(domain.CodeInvalid, "a sandbox's limits cannot be negative").
			Then("Give a positive limit, or 0 for none.")
	}
	for inside := range s.Programs {
		if inside != path.Clean(inside) || !strings.HasPrefix(inside, ProgramDir+"/") || Within(inside, GuestPath) {
			return domain.Problemf(domain.CodeInvalid, "a program cannot be placed at %q", inside).
				Then("Choose a free path under %s.", ProgramDir)
		}
	}
	return CheckNames(append([]string{s.Volume}, s.Layers...)...)
}

var namePattern = regexp.MustCompile(`^[a-z0-9_-]+$`)

const maxNameLength = 200

// CheckNames refuses any name that a volume or layer cannot have.
func CheckNames(names ...string) error {
	for _, name := range names {
		if len(name) > maxNameLength || !namePattern.MatchString(name) {
			return domain.Problemf(domain.CodeInvalid, "%q cannot name a volume or layer", name).
				Then("Use 1 to %d of the characters a-z, 0-9, _ and -.", maxNameLength)
		}
	}
	return nil
}
