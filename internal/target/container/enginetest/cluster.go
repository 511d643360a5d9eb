package enginetest

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// NodeAPI is where the cluster's API server listens inside the cluster's own network.
const NodeAPI = "10.87.0.1/6443"

// Kubeconfig starts a cluster once for all tests, and returns a kubeconfig for "admin",
// or for "agentos", the account of deploy/kubernetes.
func Kubeconfig(t testing.TB, account string) string {
	t.Helper()
	dir := folder(t, "kubernetes")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, filepath.Join(dir, "api.sock"))
		}
	}()
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(file, fmt.Appendf(nil, `current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %s/ca.crt}}]
users: [{name: test, user: {tokenFile: %[2]s/%s.token}}]
`, listener.Addr(), dir, account), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func relay(client net.Conn, socket string) {
	defer client.Close()
	server, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

// Kubectl runs a command, which must succeed, as the cluster's administrator and in the sandboxes' namespace.
func Kubectl(t testing.TB, input string, args ...string) string {
	t.Helper()
	command := exec.Command(Checkout()+"/.tools/kubernetes/bin/kubectl",
		append([]string{"--kubeconfig", Kubeconfig(t, "admin"), "--namespace", "agentos-sandboxes"}, args...)...)
	command.Env, command.Stdin = []string{"HOME=" + t.TempDir()}, strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
