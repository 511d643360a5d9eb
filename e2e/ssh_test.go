package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"agentos/internal/repo/repotest"
)

// sshd serves this user on loopback, to the key in dir/client, with a real sshd for each connection.
func (w *world) sshd(dir string) (address string) {
	for _, name := range []string{"host", "client", "other"} {
		w.must(exec.CommandContext(w.ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, name)).Run())
	}
	_ = os.MkdirAll("/run/sshd", 0o755) // only root's sshd needs it
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			socket, _ := conn.(*net.TCPConn).File()
			server := exec.CommandContext(w.ctx, "/usr/sbin/sshd", "-i", "-f", "/dev/null", "-h", filepath.Join(dir, "host"),
				"-o", "AuthorizedKeysFile="+filepath.Join(dir, "client.pub"), "-o", "StrictModes=no", "-o", "PasswordAuthentication=no", "-o", "UsePAM=yes", "-o", "KbdInteractiveAuthentication=no")
			server.Stdin, server.Stdout = socket, socket
			go func() { _ = server.Run(); _, _ = socket.Close(), conn.Close() }() // the client says what went wrong
		}
	}()
	return listener.Addr().String()
}

func TestWorkIsPushedOverSSHOnlyToTheKnownHost(t *testing.T) {
	w := newWorld(t, broken)
	dir := t.TempDir()
	me, err := user.Current()
	w.must(err)
	remote := repotest.At(t, filepath.Join(dir, "app.git"))
	w.repo.Git("clone", "--quiet", "--bare", ".", remote.Dir)
	url := fmt.Sprintf("ssh://%s@%s%s", me.Username, w.sshd(dir), remote.Dir)
	key := func(name string) string { return w.read(filepath.Join(dir, name)) }
	refusal := func() string {
		return w.agentos(1, "run", "x", "--repo", "app", "--check", fixedCheck, "--command", fix).stderr
	}

	w.keepSecret("deploy", key("client"))
	w.declare("repos: {app: {url: %q, sshKey: deploy}}", url)
	expectText(t, refusal(), "Host key verification failed")
	w.declare("repos: {app: {url: %q, sshKey: deploy, hostKeys: [%q]}}", url, key("other.pub"))
	expectText(t, refusal(), "Host key verification failed")
	w.declare("repos: {app: {url: %q, sshKey: deploy, hostKeys: [%q]}}", url, "example.com "+key("host.pub"))
	w.keepSecret("deploy", key("other"))
	expectText(t, refusal(), "Permission denied")

	w.keepSecret("deploy", key("client"))
	goal := w.run(0, fix, "--repo", "app")
	expect(t, "the work", remote.Git("show", goal.Branch+":answer.txt"), "42")
	expect(t, "branches with --push=false", len(w.run(0, fix, "--repo", "app", "--push=false").Pushed), 0)
	w.expectNotStored(strings.Split(key("client"), "\n")[4])
}
