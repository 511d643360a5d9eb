package target

import (
	"regexp"
	"strconv"

	"agentos/internal/domain"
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

// The names that Sandbox.Exceeded reports.
const (
	LimitMemory    = "memory"
	LimitProcesses = "processes"
	LimitDisk      = "disk"
)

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
