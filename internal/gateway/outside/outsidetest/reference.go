// Package outsidetest gives tests MCP servers to connect to.
package outsidetest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

const (
	referencePackage = "@modelcontextprotocol/server-everything"
	referenceVersion = "2026.8.31"
	// ReferenceBin is the reference server's program, within the folder that Reference returns.
	ReferenceBin = "node_modules/.bin/mcp-server-everything"
)

// Reference returns the folder of the public MCP reference server, which it installs
// once, in the user's cache folder.
func Reference(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "agentos-tests", "mcp-reference-"+referenceVersion)
	must(t, os.MkdirAll(dir, 0o755))
	oneInstall := flock.New(dir + ".lock")
	must(t, oneInstall.Lock())
	defer oneInstall.Close()
	complete := filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return dir
	}
	for _, line := range [][]string{
		{"npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact", referencePackage + "@" + referenceVersion},
		{"chmod", "-R", "a+rX", dir},
	} {
		if said, err := exec.CommandContext(t.Context(), line[0], line[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%q: %v\n%s", line, err, said)
		}
	}
	must(t, os.WriteFile(complete, nil, 0o644))
	return dir
}

// ReferenceHTTP runs the reference server over streamable HTTP, on loopback, until the test ends.
func ReferenceHTTP(t testing.TB) (url string) {
	t.Helper()
	return listen(t, "streamableHttp") + "/mcp"
}

// ReferenceSSE is ReferenceHTTP with the older transport.
func ReferenceSSE(t testing.TB) (url string) {
	t.Helper()
	return listen(t, "sse") + "/sse"
}

// onLoopback is loaded before the server, which would listen on every address. It
// reports the port, and ends the server with its standard input, should the test be killed.
const onLoopback = `
const {Server} = require("node:net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => process.stdout.write(this.address().port + "\n"));
};
console.log = () => {};
process.stdin.on("end", () => process.exit()).resume();
`

func listen(t testing.TB, transport string) (origin string) {
	t.Helper()
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	must(t, os.WriteFile(preload, []byte(onLoopback), 0o644))
	server := exec.Command("node", "--require", preload, filepath.Join(Reference(t), ReferenceBin), transport)
	server.Env = []string{} // one of its tools returns the environment
	_, err := server.StdinPipe()
	must(t, err)
	stdout, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Process.Kill(); _ = server.Wait() })
	port := bufio.NewScanner(stdout)
	if !port.Scan() {
		t.Fatal("the reference server did not start")
	}
	return "http://127.0.0.1:" + port.Text()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
