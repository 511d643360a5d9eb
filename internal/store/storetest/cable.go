package storetest

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Cable leads to one of the tests' PostgreSQL databases, and breaks when it is told to.
type Cable struct {
	// URL leads through it, and Direct around it.
	URL, Direct string
	// LoseCommits breaks each connection just before its COMMIT arrives, and LoseAnswers just after.
	LoseCommits, LoseAnswers atomic.Bool
	// LoseReads, unless it is zero, breaks a connection that has begun no transaction at one in so many of such connections' queries.
	LoseReads atomic.Int64
	// Lost counts those breaks.
	Lost atomic.Int64

	mu     sync.Mutex
	chance *rand.Rand
	pulled bool
	open   []net.Conn
}

// NewCable leads to an address that Postgres returned, until the test ends.
func NewCable(t testing.TB, address string) *Cable {
	t.Helper()
	database, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &Cable{chance: rand.New(rand.NewPCG(1, 1)), Direct: address, URL: "postgres://test@" + listener.Addr().String() + database.Path + "?sslmode=disable"}
	t.Cleanup(func() { _ = listener.Close(); c.Pull() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go c.carry(near)
		}
	}()
	return c
}

// Pull breaks all connections, and refuses new ones until Mend.
func (c *Cable) Pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.open {
		_ = conn.Close()
	}
	c.pulled, c.open = true, nil
}

// Dismiss has PostgreSQL end all connections itself, as it does when it shuts down.
func (c *Cable) Dismiss(t testing.TB) {
	t.Helper()
	Exec(t, c.Direct, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()")
}

// Mend lets connections through again.
func (c *Cable) Mend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pulled = false
}

func (c *Cable) admit(near net.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(c.open, near)
	return !c.pulled
}

// draw has no period, which could match that of a retry and fail it every time.
func (c *Cable) draw(below int64) int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.chance.Int64N(below)
}

// These are as the driver sends them.
var (
	beginMessage  = []byte("Q\x00\x00\x00\x0abegin\x00")
	commitMessage = []byte("Q\x00\x00\x00\x0bcommit\x00")
)

// bindMessage starts each execution of a prepared query.
const bindMessage = 'B'

func (c *Cable) carry(near net.Conn) {
	defer near.Close()
	if !c.admit(near) {
		return
	}
	far, err := net.Dial("unix", cluster.dir+"/.s.PGSQL.5432")
	if err != nil {
		return
	}
	defer far.Close()
	go func() {
		_, _ = io.Copy(near, far)
		_ = near.Close()
	}()
	for buffer, writes := make([]byte, 64<<10), false; err == nil; {
		var n int
		if n, err = near.Read(buffer); bytes.Equal(buffer[:n], commitMessage) && (c.LoseCommits.Load() || c.LoseAnswers.Load()) {
			c.Lost.Add(1)
			if _ = near.Close(); c.LoseCommits.Load() {
				return
			}
		}
		writes = writes || bytes.Equal(buffer[:n], beginMessage)
		if every := c.LoseReads.Load(); every > 0 && !writes && buffer[0] == bindMessage && c.draw(every) == 0 {
			c.Lost.Add(1)
			return
		}
		_, _ = far.Write(buffer[:n]) // if it is gone, so is near in a moment
	}
}
