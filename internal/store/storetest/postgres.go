package storetest

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// nobody is the uid that PostgreSQL runs as under root, which it refuses to be.
const nobody = 65534

// cluster is the one PostgreSQL of a test binary. It listens only on a socket in its own folder.
var cluster struct {
	once   sync.Once
	dir    string
	server *exec.Cmd
	keeper io.Closer // the server ends when this pipe closes, so also when the tests are killed
	err    error
}

// Main runs a package's tests, and then ends PostgreSQL if they started it.
func Main(m *testing.M) int {
	code := m.Run()
	if cluster.server != nil {
		_ = cluster.keeper.Close()
		_ = cluster.server.Wait()
	}
	if cluster.dir != "" {
		_ = os.RemoveAll(cluster.dir)
	}
	return code
}

// Postgres returns the URL of a new, empty database on a real server.
func Postgres(t testing.TB) string {
	t.Helper()
	cluster.once.Do(func() { cluster.err = start() })
	if cluster.err != nil {
		t.Fatalf("cannot start PostgreSQL, which `make tools` installs: %v", cluster.err)
	}
	name := "test" + strings.ToLower(rand.Text())
	Exec(t, address("postgres"), "CREATE DATABASE "+name)
	return address(name)
}

// Exec runs a statement on a connection of its own.
func Exec(t testing.TB, address, statement string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(context.WithoutCancel(t.Context()))
	if _, err := conn.Exec(t.Context(), statement); err != nil {
		t.Fatal(err)
	}
}

// Program returns the path of one of PostgreSQL's programs.
func Program(name string) string {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(debian) > 0 {
		return debian[len(debian)-1]
	}
	return name
}

func address(database string) string {
	return fmt.Sprintf("postgres://test@/%s?host=%s", database, url.QueryEscape(cluster.dir))
}

func start() (err error) {
	if cluster.dir, err = os.MkdirTemp("", "agentos-pg-"); err != nil {
		return err
	}
	const script = `"$1" --auth=trust --username=test --no-sync --encoding=UTF8 --locale=C data >&2 || exit
		"$2" -D data -k "$PWD" -c listen_addresses= -c fsync=off -c max_connections=400 &
		read -r _; kill -QUIT $!; wait`
	server := exec.Command("sh", "-c", script, "sh", Program("initdb"), Program("postgres"))
	server.Dir, server.Env = cluster.dir, []string{"PATH=" + os.Getenv("PATH")}
	if os.Geteuid() == 0 {
		server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		err = os.Chown(cluster.dir, nobody, nobody)
	}
	keeper, stdinErr := server.StdinPipe()
	log, logErr := server.StderrPipe()
	if err = errors.Join(err, stdinErr, logErr); err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	cluster.server, cluster.keeper = server, keeper
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go io.Copy(io.Discard, log) //nolint:errcheck // only keeps the pipe from filling
			return nil
		}
		if strings.Contains(lines.Text(), "FATAL") {
			break
		}
	}
	return errors.New(said.String())
}
