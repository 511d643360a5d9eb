//go:build linux

package guest

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"agentos/internal/guest/census"
	"agentos/internal/guest/tree"
	"agentos/internal/link"
)

// abandonedAfter is how long a keeper waits on its port before it exits, which
// frees a Pod whose server never came back.
const abandonedAfter = 24 * time.Hour

// fillingMark names what lies in a volume for as long as its layers are only partly there. It is gone
// before any payload runs, so none can learn the name and have its work taken for half a filling.
func fillingMark(order link.Order) string { return ".agentos-filling-" + order.Nonce }

// keeper obeys the host for the life of one sandbox.
type keeper struct {
	root, home string
	conn       io.Closer
	door       net.Listener // nil if the host is on stdio

	mu       sync.Mutex // guards the fields below
	commands *reaper    // nil until the container is isolated
	link     io.Closer
	watchdog *watchdog
}

// keepContainer serves one sandbox on stdio, or one after another on a port.
func keepContainer(root, home string, port int) (err error) {
	// It kills every process that it sees, and empties /tmp.
	if os.Getpid() != 1 || root == "" {
		return errors.New("-keep is for the first process of a container with its own process namespace, and needs -root")
	}
	if err := harden(0); err != nil {
		return err
	}
	runtime.GOMAXPROCS(2) // its threads count against the engine's limit on processes
	k := &keeper{root: root, home: home}
	var conn io.ReadWriteCloser
	if port == 0 {
		conn, err = openStdio()
	} else if conn, err = k.await(port); errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	if err != nil {
		return err
	}
	k.conn = conn
	err = link.ServeKeeper(conn, k.obey)
	if k.stop(); port == 0 {
		return err
	}
	return syscall.Exec(os.Args[0], os.Args, os.Environ()) // nothing of one sandbox reaches the next
}

// await takes the first connection, when no payload exists, and turns all later ones away.
func (k *keeper) await(port int) (net.Conn, error) {
	door, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return nil, err
	}
	k.door = door
	_ = door.(*net.TCPListener).SetDeadline(time.Now().Add(abandonedAfter))
	conn, err := door.Accept()
	go func() {
		for late, err := door.Accept(); err == nil; late, err = door.Accept() {
			_, _ = io.WriteString(late, link.KeeperBusy)
			_ = late.Close()
		}
	}()
	return conn, err
}

func (k *keeper) obey(order link.Order, stream io.ReadWriteCloser) {
	k.mu.Lock()
	commands, dog := k.commands, k.watchdog
	k.mu.Unlock()
	var report link.Report
	var err error
	switch verb := order.Verb; {
	case verb == link.VerbStop:
		report.Exceeded = dog.check()
		k.stop()
		defer k.conn.Close()
	case verb == link.VerbCheck:
		report.Exceeded = dog.check()
	case verb == link.VerbOpen && commands == nil:
		report, err = k.open(fillingMark(order))
	case verb == link.VerbFill && commands != nil:
		err = k.fill(stream, order.Layers, fillingMark(order))
	case verb == link.VerbPack && commands != nil:
		err = tree.Pack(stream, k.root)
	case verb == link.VerbLink && commands != nil && dog == nil:
		if err = k.limit(order, stream); err == nil {
			defer serve(stream, commands) //nolint:errcheck // the host sees the link end
		}
	default:
		err = errors.New("the order is out of turn")
	}
	if err != nil {
		report.Error = err.Error()
	}
	_ = link.WriteLine(stream, report)
}

func (k *keeper) open(mark string) (link.Report, error) {
	fork, cut, err := isolate()
	if err == nil {
		err = enter(k.root, "")
	}
	if err != nil {
		return link.Report{}, err
	}
	for _, folder := range census.Scratch {
		_ = empty(folder, "") // what stays is the engine's own
	}
	_, _ = os.Mkdir("/run/postgresql", 0o755), os.Mkdir("/run/lock", 0o755)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.commands = newReaper(fork)
	entries, err := os.ReadDir(k.root)
	_, unmarked := os.Lstat(filepath.Join(k.root, mark))
	return link.Report{Empty: len(entries) == 0 || unmarked == nil, Cut: cut, Env: os.Environ()}, err
}

// fill can be cut off at any point: the volume then still counts as empty.
func (k *keeper) fill(archives io.Reader, count int, mark string) error {
	if err := os.Mkdir(filepath.Join(k.root, mark), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	if err := empty(k.root, mark); err != nil {
		return err
	}
	if err := tree.Unpack(k.root, archives, count); err != nil {
		return err
	}
	return cmp.Or(enter(k.root, k.home), tree.Remove(filepath.Join(k.root, mark)))
}

func empty(folder, except string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Name() != except {
			err = errors.Join(err, tree.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

func (k *keeper) limit(limits link.Order, stream io.Closer) (err error) {
	if err := enter(k.root, k.home); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.link = stream
	k.watchdog, err = startWatchdog(k.root, limits, k.kill)
	return err
}

// kill ends the link first, so that no command's death passes for its result.
func (k *keeper) kill() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.link != nil {
		_ = k.link.Close()
	}
	if k.commands != nil {
		k.commands.killAll()
	}
}

func (k *keeper) stop() {
	k.kill()
	if k.door != nil {
		_ = k.door.Close()
	}
}
