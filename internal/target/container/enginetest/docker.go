package enginetest

import (
	"os/exec"
	"strings"
	"testing"
)

// Docker runs a command of Docker's own client, which must succeed, against an engine.
func Docker(t testing.TB, engine string, args ...string) string {
	t.Helper()
	command := exec.Command("docker", append([]string{"--host", Host(t, engine)}, args...)...)
	command.Env = []string{"HOME=" + t.TempDir()}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("docker %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
