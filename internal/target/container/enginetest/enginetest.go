// Package enginetest gives tests a real Docker, Podman or Kubernetes, each in namespaces of its own.
package enginetest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Image is what every engine has: a shell, its usual utilities, git, curl and PostgreSQL.
const Image = "localhost/agentos-test:1"

var (
	mu      sync.Mutex // guards the two below
	engines = map[string]func() (string, error){}
	stops   []func()
)

// Stop ends the engines that were started, and belongs in TestMain. They also end with the process.
func Stop() {
	mu.Lock()
	defer mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

// Host starts "docker" or "podman" once for all tests, and returns its address.
func Host(t testing.TB, engine string) string {
	t.Helper()
	return "unix://" + filepath.Join(folder(t, engine), "api.sock")
}

func folder(t testing.TB, engine string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts " + engine)
	}
	mu.Lock()
	if engines[engine] == nil {
		engines[engine] = sync.OnceValues(func() (string, error) { return start(engine) })
	}
	started := engines[engine]
	mu.Unlock()
	dir, err := started()
	if err != nil {
		t.Fatalf("start %s, which `make tools` installs: %v", engine, err)
	}
	return dir
}

// Checkout returns the top of the source tree.
func Checkout() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "../../../..")
}

func start(engine string) (string, error) {
	dir, err := os.MkdirTemp("", engine)
	if err != nil {
		return "", err
	}
	path := Checkout() + "/.tools/kubernetes/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	args := []string{"env", "-i", "PATH=" + path, "HOME=" + dir, Checkout() + "/scripts/engine.sh", engine, dir}
	if os.Geteuid() != 0 {
		args = append([]string{"sudo"}, args...)
	}
	command := exec.Command(args[0], args[1:]...)
	var complaints strings.Builder
	command.Stderr = &complaints
	input, inErr := command.StdinPipe()
	output, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return "", err
	}
	stop := func() {
		_ = input.Close()
		_, _ = io.Copy(io.Discard, output)
		_, _ = command.Wait(), os.Remove(dir)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		stop()
		return "", fmt.Errorf("%s%s", line, &complaints)
	}
	mu.Lock()
	defer mu.Unlock()
	stops = append(stops, stop)
	return dir, nil
}
