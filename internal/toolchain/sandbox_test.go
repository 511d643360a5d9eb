//go:build linux

package toolchain_test

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"agentos/internal/target"
	"agentos/internal/target/bubblewrap/bwraptest"
	"agentos/internal/target/targettest"
	"agentos/internal/toolchain"
)

var allTools = flag.Bool("all-tools", false, "fail, and do not skip, if a tool is not installed")

// TestInstalledToolsWorkInASandbox has each tool compute 42.
func TestInstalledToolsWorkInASandbox(t *testing.T) {
	found, err := toolchain.Discover(operatorEnv())
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("PATH %q, mounts %q, hidden %q", found.Path, found.Mounts, found.Hidden)
	env := []string{"PATH=" + strings.Join(found.Path, ":"), "HOME=" + target.Home}
	for name, value := range found.Env {
		env = append(env, name+"="+value)
	}
	sandboxes := bwraptest.New(t)

	for tool, script := range map[string]string{
		"go":      `echo 'package main; func main() { println(6*7) }' >a.go; go run a.go`,
		"git":     `git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m 42; git log --format=%s`,
		"node":    `node -p 'require("os").userInfo().username == "agent" && 6*7'`,
		"npm":     `echo '{"scripts":{"test":"echo 42"}}' >package.json; npm test --silent`,
		"python3": `python3 -m venv --without-pip v; v/bin/python -c 'import getpass,multiprocessing as m,socket,ssl; getpass.getuser(); m.Lock(); socket.gethostbyname(socket.gethostname()); ssl.create_default_context(); print(6*7)'`,
		"cargo":   `cargo init -q --vcs none --name a; echo 'fn main() { println!("{}", 6*7) }' >src/main.rs; cargo run -q --offline`,
		"java":    `echo 'class A { public static void main(String[] a) throws Exception { javax.net.ssl.SSLContext.getDefault(); java.net.InetAddress.getLocalHost(); System.out.println(6*7); } }' >A.java; java A.java`,
		"initdb":  `initdb -A trust -N -D /tmp/pg >/dev/null; pg_ctl -D /tmp/pg -w -l /tmp/log start >/dev/null; psql -h localhost -Atc 'select 6*7' postgres`,
		"chromium": `echo '<script>document.write("<i>"+6*7+"</i>")</script>' >a.html
			chromium --headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom a.html 2>log | sed -n 's|.*<i>\([0-9]*\)</i>.*|\1|p' | grep . || cat log`,
	} {
		t.Run(tool, func(t *testing.T) {
			if _, err := exec.LookPath(tool); err != nil && !*allTools {
				t.Skipf("%s is not installed here; -all-tools makes that a failure", tool)
			}
			t.Parallel()
			box := targettest.Start(t, sandboxes, target.Spec{
				Volume: tool, Toolchain: found, Limits: target.Limits{MemoryBytes: 2 << 30, Processes: 1024, DiskBytes: 1 << 30},
			})
			var output strings.Builder
			command := targettest.Shell("set -e; " + script)
			command.Env, command.Stdout, command.Stderr = env, &output, &output
			if code, err := box.Run(t.Context(), command); code != 0 || err != nil || strings.TrimSpace(output.String()) != "42" {
				t.Errorf("exit code %d, error %v, output:\n%s", code, err, &output)
			}
		})
	}
}
