package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// namespace is a network of the test's own, which a process holds open. It has no way to any other.
type namespace struct {
	w    *world
	path string
}

func (w *world) namespace() namespace {
	holder := exec.Command("unshare", "--net", "sh", "-c", "ip link set lo up && echo made && exec cat")
	_, err := holder.StdinPipe() // it ends with the test's process at the latest
	w.must(err)
	w.launch(holder, "made")
	return namespace{w, fmt.Sprintf("/proc/%d/ns/net", holder.Process.Pid)}
}

func (n namespace) enter(command *exec.Cmd) *exec.Cmd {
	nsenter, err := exec.LookPath("nsenter")
	n.w.must(err)
	command.Path, command.Args = nsenter, append([]string{"nsenter", "--net=" + n.path}, command.Args...)
	return command
}

func (n namespace) ip(format string, args ...any) {
	n.w.t.Helper()
	command := exec.Command("ip", "-batch", "-")
	command.Stdin = strings.NewReader(fmt.Sprintf(format, args...) + "\n")
	if said, err := n.enter(command).CombinedOutput(); err != nil {
		n.w.t.Fatalf("%v: %s", err, said)
	}
}

// inside makes a socket in the namespace, on a thread that ends afterwards.
func inside[T any](n namespace, open func() (T, error)) (socket T, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var file *os.File
		if file, err = os.Open(n.path); err != nil {
			return
		}
		defer file.Close()
		if err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err == nil {
			socket, err = open()
		}
	}()
	<-done
	return socket, err
}

// lan is a switch at 10.77.0.1, with a machine on each of its ports.
type lan struct {
	namespace
	ports int
}

func (w *world) lan() *lan {
	l := &lan{namespace: w.namespace()}
	l.ip("link add switch type bridge\naddress add 10.77.0.1/24 dev switch\nlink set switch address 02:00:00:00:00:01 up")
	return l
}

func (l *lan) listen() net.Listener {
	listener, err := inside(l.namespace, func() (net.Listener, error) { return net.Listen("tcp", "10.77.0.1:0") })
	l.w.must(err)
	return listener
}

// host is a machine on a lan.
type host struct {
	namespace
	lan           *lan
	port, address string
}

func (l *lan) plug() host {
	l.ports++
	h := host{l.w.namespace(), l, fmt.Sprint("port", l.ports), fmt.Sprint("10.77.0.", l.ports+1)}
	l.ip("link add %s type veth peer name eth0 netns %s\nlink set %[1]s master switch up", h.port, strings.Split(h.path, "/")[2])
	h.ip("address add %s/24 dev eth0\nlink set eth0 up", h.address)
	return h
}

// cut drops all of a machine's packets, and tells nobody.
func (h host) cut()  { h.lan.ip("link set %s nomaster", h.port) }
func (h host) mend() { h.lan.ip("link set %s master switch", h.port) }

// dial reaches a machine's own address from inside it, so also while it is cut off.
func (h host) dial(port string) (net.Conn, error) {
	return inside(h.namespace, func() (net.Conn, error) { return net.Dial("tcp", net.JoinHostPort(h.address, port)) })
}
